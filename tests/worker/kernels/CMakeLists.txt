# The CPU's kernels against plain arithmetic. It needs neither libtorch nor GoogleTest, so that
# aarch64/ can cross-compile it.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(check_kernels ${sources})
target_link_libraries(check_kernels PRIVATE ainode_backends)
target_compile_options(check_kernels PRIVATE -O1)
set_target_properties(check_kernels PROPERTIES UNITY_BUILD OFF
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME Kernels COMMAND check_kernels)
