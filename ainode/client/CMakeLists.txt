ainode_library(USES etcd interface EXCEPT thrift_runtime PUBLIC ainode_api)

# What a plugin links. It depends on nothing but the C library, and so loads in any host.
add_library(ainode_plugin OBJECT thrift_runtime.cc)
target_link_libraries(ainode_plugin PUBLIC ainode_client)
target_link_options(ainode_plugin INTERFACE
  -static-libstdc++ LINKER:--exclude-libs,ALL LINKER:--gc-sections)
