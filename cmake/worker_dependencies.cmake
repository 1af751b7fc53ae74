find_package(Threads REQUIRED)

ainode_import(boost HEADER boost/interprocess/mapped_region.hpp)
target_link_libraries(external::boost INTERFACE rt)
ainode_import(json HEADER nlohmann/json.hpp)
ainode_import(nlopt HEADER nlopt.h LIBRARIES nlopt)
ainode_import(glog HEADER glog/logging.h LIBRARIES glog)
target_compile_definitions(external::glog INTERFACE GLOG_USE_GLOG_EXPORT GLOG_USE_GFLAGS)

if(NOT AINODE_CUDA_TORCH)
  find_package(OpenMP REQUIRED)
  ainode_import(torch HEADER ATen/ATen.h LIBRARIES torch_cpu c10)
  return()
endif()

# CUDA's own headers come whole with Triton, which torch depends on.
cmake_path(GET AINODE_CUDA_TORCH PARENT_PATH packages)
find_path(CUDA_INCLUDE_DIR crt/host_defines.h REQUIRED
  HINTS ${packages}/triton/backends/nvidia/include /usr/local/cuda/include)
file(GLOB cuda_runtime ${packages}/nvidia/*/lib/libcudart.so.*)
set(torch_libraries torch_cuda torch_cpu c10_cuda c10)
list(TRANSFORM torch_libraries REPLACE "(.+)" "${AINODE_CUDA_TORCH}/lib/lib\\1.so")
add_library(external::torch INTERFACE IMPORTED)
target_include_directories(external::torch INTERFACE ${CUDA_INCLUDE_DIR})
# Before the toolchain's folders, which hold another libtorch.
include_directories(BEFORE SYSTEM ${AINODE_CUDA_TORCH}/include)
list(PREPEND CMAKE_BUILD_RPATH ${AINODE_CUDA_TORCH}/lib)
# Nothing calls torch_cuda by name: it registers its operators as it loads.
target_link_libraries(external::torch INTERFACE
  -Wl,--no-as-needed ${torch_libraries} -Wl,--as-needed ${cuda_runtime})
# What they need in turn is found through their own search paths.
target_link_options(external::torch INTERFACE LINKER:--allow-shlib-undefined)

# In a folder of its own for CUDA 12, and beside the runtime from CUDA 13 on.
file(GLOB nvrtc_header ${packages}/nvidia/*/include/nvrtc.h)
file(GLOB nvrtc_library ${packages}/nvidia/*/lib/libnvrtc.so.[0-9][0-9])
cmake_path(GET nvrtc_header PARENT_PATH nvrtc_headers)
add_library(external::nvrtc INTERFACE IMPORTED)
target_include_directories(external::nvrtc INTERFACE ${nvrtc_headers})
target_link_libraries(external::nvrtc INTERFACE ${nvrtc_library})
