# All of the CUDA backend that needs no CUDA. Every build has it, for the tests' simulated GPU.
ainode_library(USES backends)
if(NOT AINODE_CUDA_TORCH)
  return()
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels.h)
file(READ kernels.h source)
file(CONFIGURE OUTPUT kernel_source.cc @ONLY CONTENT [[
#include "ainode/worker/backends/cuda/nvidia/compiled_kernels.h"
const std::string_view ainode::kKernelSource = R"source(@source@)source";
]])
ainode_library(NAME nvidia FOLDERS nvidia ONLY "/nvidia/[^/]*$" USES cuda PRIVATE external::nvrtc)
target_sources(ainode_nvidia PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/kernel_source.cc)
