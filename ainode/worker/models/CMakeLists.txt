# These files need no libtorch. The node links them too, to check checkpoints and plan batches.
set(specs "/(spec|families|family_table)\\.(h|cc)$")
ainode_library(NAME families FOLDERS * ONLY ${specs} USES model_info)
if(NOT TARGET ainode_backends)
  return()
endif()

ainode_library(FOLDERS * EXCEPT ${specs} USES families backends)

add_executable(ainode-worker main.cc)
target_link_libraries(ainode-worker PRIVATE ainode_models)
set_target_properties(ainode-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
