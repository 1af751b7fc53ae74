set(sources cpu_memory.cc portable_backend.cc)

if(AINODE_CUDA_TORCH)
  ainode_library(compute SOURCES ${sources} cuda_device.cc PUBLIC external::torch)
  return()
endif()

# The vector kernels are compiled once for each instruction set, and chosen at run time.
foreach(level IN ITEMS 2 3 4)
  set(kernels ainode_cpu_kernels_v${level})
  add_library(${kernels} OBJECT cpu_kernels.cc)
  target_link_libraries(${kernels} PRIVATE ainode_settings)
  target_compile_definitions(${kernels} PRIVATE AINODE_KERNELS=kCpuKernelsV${level})
  target_compile_options(${kernels} PRIVATE -O3 -march=x86-64-v${level} -ffp-contract=fast)
  list(APPEND sources $<TARGET_OBJECTS:${kernels}>)
endforeach()

ainode_library(compute
  SOURCES ${sources} cpu_backend.cc cpu_device.cc cpu_linear.cc cpu_panels.cc
  # oneDNN comes first, because libtorch exports parts of the older copy inside it.
  PUBLIC external::onednn external::torch
  PRIVATE OpenMP::OpenMP_CXX)
