# The vector kernels are compiled once for each instruction set, and chosen at run time.
set(kernel_objects)
foreach(level IN ITEMS 2 3 4)
  set(kernels ainode_cpu_kernels_v${level})
  add_library(${kernels} OBJECT cpu_kernels.cc)
  target_link_libraries(${kernels} PRIVATE ainode_settings)
  target_compile_definitions(${kernels} PRIVATE AINODE_KERNELS=kCpuKernelsV${level})
  target_compile_options(${kernels} PRIVATE -O3 -march=x86-64-v${level} -ffp-contract=fast)
  list(APPEND kernel_objects $<TARGET_OBJECTS:${kernels}>)
endforeach()

ainode_library(compute
  SOURCES cpu_backend.cc cpu_linear.cc cpu_memory.cc cpu_panels.cc portable_backend.cc
          ${kernel_objects}
  # oneDNN comes first, because libtorch exports parts of the older copy inside it.
  PUBLIC external::onednn external::torch
  PRIVATE OpenMP::OpenMP_CXX)
