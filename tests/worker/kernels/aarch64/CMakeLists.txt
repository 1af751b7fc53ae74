# The kernels, their dispatch and their check, for bin/test-arm to cross-compile.
cmake_minimum_required(VERSION 3.28)
project(ainode_kernels LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(root ${PROJECT_SOURCE_DIR}/../../../..)

add_library(ainode_settings INTERFACE)
target_include_directories(ainode_settings INTERFACE ${root})
target_compile_options(ainode_settings INTERFACE -Wall -Wextra -Werror -Wno-missing-field-initializers)
include(${root}/ainode/worker/backends/cpu/kernels.cmake)

set(sources worker/backends/cpu/dispatch.cc common/base/error.cc common/base/text.cc
  common/os/cpu_isa.cc common/os/file.cc common/os/paths.cc)
list(TRANSFORM sources PREPEND ${root}/ainode/)
add_library(ainode_backends STATIC ${sources})
target_link_libraries(ainode_backends PUBLIC ainode_settings ${CMAKE_DL_LIBS} PRIVATE ${ainode_kernels})
add_subdirectory(.. check)
