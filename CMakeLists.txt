cmake_minimum_required(VERSION 3.28)
project(ainode VERSION 0.2.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The client's libraries end up inside plugins, which export only their entry points.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_link_options(LINKER:--as-needed)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # As on x86-64: a plain char is signed, and only the kernels fuse a multiplication with an addition.
  add_compile_options(-fsigned-char -ffp-contract=off)
endif()

# The programs and plugins find each other by this layout (ainode/common/os/paths.h).
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The other builds leave parts out; CMakePresets.json has them.
set(AINODE_CUDA_TORCH "" CACHE PATH "PyPI's torch package; builds only the worker, against that")
set(AINODE_SANITIZERS "" CACHE STRING "For -fsanitize")
set(AINODE_PG_CONFIG "" CACHE FILEPATH "A server's pg_config; builds only its extension")

set(AINODE_DUCKDB_SHELL "" CACHE FILEPATH "The program that `ainode sql` runs")
set(AINODE_HOLIDAYS "" CACHE PATH "The tables that bin/lib/write_holidays.py writes")

include(cmake/targets.cmake)
include(cmake/worker_dependencies.cmake)
if(AINODE_SANITIZERS)
  add_compile_options(-fsanitize=${AINODE_SANITIZERS} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${AINODE_SANITIZERS})
endif()

# Each folder comes after those that it uses.
function(add_folders parent)
  foreach(folder IN LISTS ARGN)
    add_subdirectory(${parent}/${folder})
  endforeach()
endfunction()

add_folders(ainode/common base os interface)
add_folders(ainode/forecasting distributions)
if(NOT AINODE_CUDA_TORCH)
  include(cmake/node_dependencies.cmake)
  add_folders(. thrift ainode/common/net ainode/common/etcd ainode/client)
  add_folders(ainode/forecasting reconcile scoring)
endif()
if(AINODE_PG_CONFIG)
  add_folders(udf common postgres)
  return()
endif()

add_folders(ainode/common model_info channel)
add_folders(ainode/forecasting classical)
add_folders(ainode/node scheduler pool)
add_folders(ainode worker worker/classical)
# ThreadSanitizer cannot follow OpenMP's threads.
if(NOT AINODE_SANITIZERS STREQUAL thread)
  add_folders(ainode worker/backends worker/backends/cuda)
endif()
add_folders(ainode worker/models)
if(NOT AINODE_CUDA_TORCH)
  add_folders(ainode/forecasting calendar series anomalies baselines intermittent)
  add_folders(ainode/node registry operations jobs service iotdb config)
  add_folders(ainode node cli cli/charts cli/files)
endif()
if(NOT AINODE_CUDA_TORCH AND NOT AINODE_SANITIZERS STREQUAL thread)
  add_folders(udf common duckdb)
  add_subdirectory(python)
  add_custom_target(product DEPENDS
    ainode ainode-files ainode-worker ainode-worker-classical ainode_duckdb)
endif()

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
  if(NOT AINODE_CUDA_TORCH AND NOT AINODE_SANITIZERS)
    add_subdirectory(bench/gpu_driver)
  endif()
endif()
