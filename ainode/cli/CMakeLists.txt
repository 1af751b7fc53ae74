ainode_library(cli
  SOURCES cluster.cc config.cc config_check.cc config_cluster.cc config_iotdb.cc config_pools.cc
          config_table.cc files.cc job.cc json.cc log_file.cc model.cc model_text.cc serve.cc sql.cc
          status.cc stop.cc
  # In this order, so that libthrift is linked after all.
  USES client iotdb service
  PRIVATE external::json tomlplusplus::tomlplusplus)
set_source_files_properties(sql.cc PROPERTIES
  COMPILE_DEFINITIONS AINODE_DUCKDB_SHELL="${DUCKDB_SHELL}")

add_executable(ainode main.cc)
target_link_libraries(ainode PRIVATE ainode_cli CLI11::CLI11)
