find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_library(test_support STATIC
  support/database.cc support/files.cc support/mock_hub.cc support/test_node.cc)
target_link_libraries(test_support PUBLIC
  ainode_cli ainode_files nlohmann_json::nlohmann_json GTest::gmock)
target_compile_definitions(test_support PUBLIC AINODE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(test_support product)

# ctest runs each test in a process of its own.
function(ainode_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;USES")
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE test_support ${ARG_USES} GTest::gmock_main)
  # One folder below the top, like the product's programs, which they find from there.
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES TIMEOUT 300)
endfunction()

# Optimising GoogleTest's macros takes longer than running them.
add_compile_options(-O0)

ainode_tests(unit_tests SOURCES
  base/text_test.cc
  channel/channel_test.cc
  cli/config_test.cc
  client/series_spool_test.cc
  files/input_table_test.cc
  registry/hub_cache_test.cc
  scheduler/scheduler_test.cc
  scheduler/simulation_test.cc
  series/grid_test.cc
  series/quantiles_test.cc
  spec/spec_test.cc)

ainode_tests(model_tests SOURCES models/reference_test.cc worker/engine_test.cc USES ainode_worker)

ainode_tests(node_tests SOURCES
  cli/commands_test.cc
  files/commands_test.cc
  pool/pool_test.cc
  service/api_test.cc
  udf/accuracy_test.cc
  udf/duckdb_test.cc
  udf/property_test.cc
  udf/scenario_test.cc)

add_test(NAME PythonHost
  COMMAND sh -c [[[ -n "$AINODE_TEST_PYTHON" ] || exit 77; exec "$AINODE_TEST_PYTHON" "$@"]] sh
          ${CMAKE_CURRENT_SOURCE_DIR}/udf/python_host_test.py $<TARGET_FILE:ainode>)
set_tests_properties(PythonHost PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
