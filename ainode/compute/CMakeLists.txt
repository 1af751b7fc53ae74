set(sources all_reduce.cc cpu_memory.cc portable_backend.cc)

if(AINODE_CUDA_TORCH)
  ainode_library(compute SOURCES ${sources} cuda_device.cc PUBLIC external::torch)
  return()
endif()

# The vector kernels are compiled once for each instruction set, and chosen at run time.
macro(add_kernels name source)
  add_library(${name} OBJECT ${source})
  target_link_libraries(${name} PRIVATE ainode_settings)
  target_compile_options(${name} PRIVATE -O3 -ffp-contract=fast ${ARGN})
  list(APPEND sources $<TARGET_OBJECTS:${name}>)
endmacro()
foreach(level IN ITEMS 2 3 4)
  add_kernels(ainode_cpu_kernels_v${level} cpu_kernels.cc -march=x86-64-v${level}
    -DAINODE_KERNELS=kCpuKernelsV${level})
endforeach()
add_kernels(ainode_cpu_kernels_lowered cpu_kernels_lowered.cc -march=x86-64-v4 -mavx512bf16 -mavx512vnni)

ainode_library(compute
  SOURCES ${sources} cpu_backend.cc cpu_device.cc cpu_linear.cc cpu_lowered.cc cpu_onednn.cc
          cpu_panels.cc
  # oneDNN comes first, because libtorch exports parts of the older copy inside it.
  PUBLIC external::onednn external::torch
  PRIVATE OpenMP::OpenMP_CXX)
