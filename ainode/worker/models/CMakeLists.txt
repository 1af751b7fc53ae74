ainode_library(FOLDERS * USES backends)

add_executable(ainode-worker main.cc)
target_link_libraries(ainode-worker PRIVATE ainode_models)
set_target_properties(ainode-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
