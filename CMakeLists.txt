cmake_minimum_required(VERSION 3.28)
project(ainode VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The client's libraries end up inside plugins, which export only their entry points.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_link_options(LINKER:--as-needed)

# The programs and plugins find each other by this layout (ainode/base/paths.h).
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(thrift)
foreach(folder IN ITEMS base spec series scheduler channel compute models worker registry pool jobs
                        service client cli files)
  add_subdirectory(ainode/${folder})
endforeach()
add_subdirectory(udf/duckdb)
add_custom_target(product DEPENDS ainode ainode-files ainode-worker ainode_duckdb)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
