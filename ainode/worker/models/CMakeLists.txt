# These files need no libtorch. The node links them too, to check checkpoints and plan batches.
set(specs "/(spec|families|family_table)\\.(h|cc)$")
ainode_library(NAME families FOLDERS * ONLY ${specs} USES model_info)
if(NOT TARGET ainode_backends)
  return()
endif()

ainode_library(FOLDERS * EXCEPT ${specs} USES families backends)
# The host scales every value that goes in or out, and must keep up with a GPU.
if(NOT AINODE_SANITIZERS)
  target_compile_options(ainode_models PRIVATE -O3 -fno-trapping-math)
endif()
# Each folder is compiled as one file, so that the private names of two families cannot clash.
foreach(target IN ITEMS ainode_families ainode_models)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endforeach()

add_executable(ainode-worker main.cc)
target_link_libraries(ainode-worker PRIVATE ainode_models $<TARGET_NAME_IF_EXISTS:ainode_nvidia>)
set_target_properties(ainode-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
