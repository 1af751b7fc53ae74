# What every database's plugin does alike.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(ainode_udf STATIC ${sources})
target_link_libraries(ainode_udf PUBLIC ainode_client ainode_reconcile ainode_scoring)
