if(AINODE_CUDA_TORCH)
  # The host's tensors are counted by the CPU's allocator here too.
  ainode_library(FOLDERS portable USES worker PUBLIC external::torch)
  target_sources(ainode_backends PRIVATE cpu/memory.cc)
  return()
endif()

ainode_library(FOLDERS cpu portable EXCEPT "/kernels[a-z_]*\\.cc" USES worker
  PUBLIC external::torch PRIVATE OpenMP::OpenMP_CXX)

# The vector kernels are compiled once for each instruction set, and chosen at run time.
function(add_kernels name source)
  add_library(${name} OBJECT ${source})
  target_link_libraries(${name} PRIVATE ainode_settings)
  target_compile_options(${name} PRIVATE -O3 -ffp-contract=fast ${ARGN})
  if(AINODE_SANITIZERS)
    # Unrolled loops with a check in every access take minutes to compile.
    target_compile_options(${name} PRIVATE -O1)
  endif()
  target_sources(ainode_backends PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()
foreach(level IN ITEMS 2 3 4)
  add_kernels(ainode_cpu_kernels_v${level} cpu/kernels.cc -march=x86-64-v${level}
    -DAINODE_KERNELS=kCpuKernelsV${level})
endforeach()
add_kernels(ainode_cpu_kernels_lowered cpu/kernels_lowered.cc -march=x86-64-v4 -mavx512bf16 -mavx512vnni)
