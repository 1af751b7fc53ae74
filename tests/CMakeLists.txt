include(GoogleTest)
ainode_import(gtest HEADER gmock/gmock.h LIBRARIES gmock gtest)
find_library(GMOCK_MAIN_LIBRARY gmock_main REQUIRED)

# SOURCES are patterns of files. ctest runs each test in a process of its own, and labels it with
# `name`.
function(ainode_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;USES;RUNS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARG_SOURCES})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE test_files ${ARG_USES} ${GMOCK_MAIN_LIBRARY})
  foreach(program IN LISTS ARG_RUNS)
    if(TARGET ${program})
      add_dependencies(${name} ${program})
    endif()
  endforeach()
  # One folder below the top, like the product's programs, which they find from there.
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES TIMEOUT 300 LABELS ${name})
endfunction()

# Optimising GoogleTest's macros takes longer than running them.
add_compile_options(-O0)
set_source_files_properties(node/scheduler/simulation_test.cc
  common/model_info/checkpoint_test.cc support/random_model.cc PROPERTIES COMPILE_OPTIONS -O1)

add_library(test_files STATIC support/files.cc support/random_model.cc)
target_link_libraries(test_files PUBLIC ainode_families external::gtest external::json)
target_compile_definitions(test_files PUBLIC AINODE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(TARGET ainode_backends AND NOT AINODE_CUDA_TORCH AND NOT AINODE_SANITIZERS)
  add_subdirectory(worker/kernels)
endif()
if(TARGET ainode_models)
  add_library(simulated_gpu STATIC support/fake_gpu/simulated_accelerator.cc)
  target_link_libraries(simulated_gpu PUBLIC ainode_cuda)
  if(AINODE_SANITIZERS)
    target_compile_options(simulated_gpu PRIVATE -O1)
  else()
    target_compile_options(simulated_gpu PRIVATE -O3)
  endif()
  ainode_tests(device_tests SOURCES worker/backends/*.cc support/passes.cc
    USES ainode_models ainode_pool simulated_gpu $<TARGET_NAME_IF_EXISTS:ainode_nvidia>
    RUNS ainode-worker)
endif()
if(NOT AINODE_SANITIZERS)
  add_executable(fake-gpu-worker support/fake_gpu/worker.cc)
  target_link_libraries(fake-gpu-worker PRIVATE ainode_models simulated_gpu)
  set_target_properties(fake-gpu-worker PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
endif()
if(TARGET device_tests AND AINODE_SANITIZERS)
  # Only these tests run the sanitized worker, which is too slow for real weights.
  set_target_properties(device_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/torch/tests)
  set_target_properties(ainode-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/torch/libexec)
  target_sources(device_tests PRIVATE worker/models/seeded_test.cc)
endif()
if(AINODE_CUDA_TORCH)
  target_compile_definitions(device_tests PRIVATE AINODE_HAS_CUDA)
  return()
endif()

add_library(test_node STATIC
  support/forecasts.cc support/loopback.cc support/mock_hub.cc support/test_node.cc
  support/weights.cc)
target_link_libraries(test_node PUBLIC test_files ainode_cli)
add_library(test_database STATIC support/database.cc)
target_link_libraries(test_database PUBLIC test_node ainode_files)

if(NOT AINODE_SANITIZERS)
  ainode_tests(model_tests SOURCES worker/models/*.cc worker/engine_test.cc support/passes.cc
    USES test_node ainode_models simulated_gpu external::zlib RUNS ainode-worker)
  add_library(fake_nvml MODULE support/fake_gpu/nvml.cc)
  target_link_libraries(fake_nvml PRIVATE ainode_settings)
  set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1
    CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake_gpu)
endif()

ainode_tests(unit_tests USES test_node ainode_classical SOURCES
  common/base/*.cc common/os/*.cc common/channel/*.cc common/etcd/*.cc common/model_info/*.cc
  common/interface/*.cc forecasting/*.cc node/config/*.cc node/registry/*.cc node/scheduler/*.cc
  client/router_test.cc client/series_spool_test.cc)

# A program of their own, which links little and so is quick to build again.
ainode_tests(operation_tests USES ainode_operations SOURCES node/operations/*.cc)

ainode_tests(server_tests USES test_node CURL::libcurl
  RUNS ainode ainode-worker ainode-worker-classical ainode_duckdb fake-gpu-worker fake_nvml SOURCES
  common/net/*.cc node/iotdb/*.cc node/pool/*.cc node/service/*.cc
  client/cluster_test.cc cli/model_test.cc)

find_program(OPENSSL_PROGRAM openssl REQUIRED)
target_compile_definitions(server_tests PRIVATE AINODE_OPENSSL="${OPENSSL_PROGRAM}")

ainode_tests(sql_tests USES test_database
  RUNS ainode ainode-files ainode-worker ainode-worker-classical ainode_duckdb SOURCES
  cli/commands_test.cc cli/files/*.cc udf/*.cc)

function(ainode_python_test name script)
  add_test(NAME ${name}
    COMMAND sh -c [[[ -n "$AINODE_TEST_PYTHON" ] || exit 77; exec "$AINODE_TEST_PYTHON" "$@"]] sh
            ${CMAKE_CURRENT_SOURCE_DIR}/${script} $<TARGET_FILE:ainode> ${ARGN})
  set(modules bin/lib tests/support tests/udf/postgres bench)
  list(TRANSFORM modules PREPEND ${PROJECT_SOURCE_DIR}/)
  list(APPEND modules ${PROJECT_BINARY_DIR}/python)
  list(JOIN modules : modules)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} ENVIRONMENT "PYTHONPATH=${modules};PYTHONDONTWRITEBYTECODE=1")
endfunction()
ainode_python_test(PythonHost udf/python_host_test.py)
ainode_python_test(Workbooks cli/files/workbooks_test.py)
ainode_python_test(DuckDbMemory udf/duckdb_memory_test.py)
foreach(model chronos-2 chronos-bolt-tiny chronos-bolt-small timesfm-2.5)
  ainode_python_test(RawReference/${model} udf/raw_reference_test.py ${model})
endforeach()
ainode_python_test(AnomalyScores udf/anomaly_scores_test.py)
ainode_python_test(PythonClient node/service/python_client_test.py ${THRIFT_COMPILER})
ainode_python_test(Manual manual/manual_test.py ${THRIFT_COMPILER})
ainode_python_test(CompatibleNames compatibility/names_test.py ${THRIFT_COMPILER})
ainode_python_test(CompatibleExchanges compatibility/exchanges_test.py ${THRIFT_COMPILER})
ainode_python_test(CompatibleCatalogue compatibility/catalogue_test.py)
ainode_python_test(Package package/package_test.py)
ainode_python_test(Wheel package/wheel_test.py ${CMAKE_READELF})
set_tests_properties(Package Wheel PROPERTIES TIMEOUT 900)
ainode_python_test(PythonFrames python/frames_test.py)
ainode_python_test(PythonCalls python/calls_test.py)
ainode_python_test(BenchTurns bench/turns_test.py)
ainode_python_test(PythonPlot python/plot_test.py)

function(ainode_postgres_test name script)
  ainode_python_test(Postgres${name} udf/postgres/${script} ${ARGN})
endfunction()
file(GLOB scenarios CONFIGURE_DEPENDS scenarios/*.sql)
list(FILTER scenarios EXCLUDE REGEX "/far_horizon\\.sql$") # It has only a DuckDB block.
foreach(scenario IN LISTS scenarios)
  cmake_path(GET scenario STEM name)
  ainode_postgres_test(Scenario/${name} scenario_test.py ${scenario})
endforeach()
ainode_postgres_test(Functions functions_test.py)
ainode_postgres_test(Rights rights_test.py ${OPENSSL_PROGRAM})
ainode_postgres_test(Upgrade upgrade_test.py)
ainode_postgres_test(Cluster cluster_test.py)
ainode_postgres_test(Faults faults_test.py)
ainode_postgres_test(Memory memory_test.py)
ainode_postgres_test(WorkingDays working_days_test.py)
