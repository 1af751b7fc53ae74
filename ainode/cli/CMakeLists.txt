# In this order, so that libthrift is linked after all.
ainode_library(USES client node PRIVATE external::json)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
file(CREATE_LINK ${AINODE_DUCKDB_SHELL} ${PROJECT_BINARY_DIR}/libexec/duckdb SYMBOLIC)

set(version ${CMAKE_CURRENT_BINARY_DIR}/version.cc)
add_custom_target(ainode_version BYPRODUCTS ${version} COMMENT "Looking up the commit"
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DOUTPUT=${version}
          -P ${PROJECT_SOURCE_DIR}/cmake/write_version.cmake)
# Apart, so that a new commit does not compile main.cc again in a unity build.
set_source_files_properties(${version} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(ainode main.cc ${version})
target_link_libraries(ainode PRIVATE ainode_cli CLI11::CLI11)
# One thread allocates a series and another frees it, which took glibc's malloc a third of the
# node's time. A sanitizer brings its own.
if(NOT AINODE_SANITIZERS)
  target_link_libraries(ainode PRIVATE external::tcmalloc)
endif()
