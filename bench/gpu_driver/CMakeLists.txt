add_executable(gpu-driver main.cc time_admission.cc time_node.cc time_worker.cc timing.cc)
target_link_libraries(gpu-driver PRIVATE ainode_client external::thrift ainode_pool ainode_families external::json)

add_executable(stand-in-worker stand_in.cc)
target_link_libraries(stand-in-worker PRIVATE ainode_worker ainode_families)
target_compile_options(stand-in-worker PRIVATE -O3)

set_target_properties(gpu-driver stand-in-worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
