ainode_library(NAME classical_worker USES worker classical)

add_executable(ainode-worker-classical main.cc)
target_link_libraries(ainode-worker-classical PRIVATE ainode_classical_worker)
set_target_properties(ainode-worker-classical PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
