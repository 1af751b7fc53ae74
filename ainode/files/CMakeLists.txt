ainode_library(files
  SOURCES call.cc chart.cc chart_data.cc column_choice.cc csv_layout.cc csv_quotes.cc database.cc
          evaluate_command.cc forecast_command.cc input_table.cc local_times.cc notes.cc output_file.cc
          pooled_scores.cc raw_table.cc session.cc spelled_number.cc spelled_time.cc spelling.cc svg_chart.cc terminal_chart.cc
          text_file.cc
  USES series
  PUBLIC external::libduckdb
  PRIVATE external::iconv external::zlib)

add_executable(ainode-files main.cc)
target_link_libraries(ainode-files PRIVATE ainode_files CLI11::CLI11)
set_target_properties(ainode-files PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
