# What every database's plugin does alike.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(ainode_udf STATIC ${sources})
target_link_libraries(ainode_udf PUBLIC ainode_client)
