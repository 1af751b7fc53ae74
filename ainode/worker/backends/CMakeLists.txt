if(AINODE_CUDA_TORCH)
  # The host's tensors are counted by the CPU's allocator here too.
  ainode_library(FOLDERS portable USES worker PUBLIC external::torch)
  target_sources(ainode_backends PRIVATE cpu/memory.cc)
  return()
endif()

ainode_library(FOLDERS cpu portable EXCEPT "/kernels[a-z0-9_]*\\.c" USES worker
  PUBLIC external::torch PRIVATE OpenMP::OpenMP_CXX)

include(cpu/kernels.cmake)
foreach(kernels IN LISTS ainode_kernels)
  if(AINODE_SANITIZERS)
    # Unrolled loops with a check in every access take minutes to compile.
    target_compile_options(${kernels} PRIVATE -O1)
  endif()
  target_sources(ainode_backends PRIVATE $<TARGET_OBJECTS:${kernels}>)
endforeach()
