add_library(ainode_duckdb MODULE
  arguments.cc call_input.cc call_progress.cc call_site.cc column.cc extension.cc listing_scan.cc
  macros.cc open_call.cc output.cc result_cells.cc result_scan.cc source.cc spill_log.cc
  statement.cc time_column.cc zone_rules.cc)
target_link_libraries(ainode_duckdb PRIVATE ainode_udf ainode_plugin external::duckdb)
# DuckDB takes the entry point's name from the file's.
set_target_properties(ainode_duckdb PROPERTIES
  PREFIX "" OUTPUT_NAME ainode SUFFIX .duckdb_extension
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(ainode_duckdb PRIVATE
  LINKER:--no-undefined LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_executable(append_footer append_footer.cc)
target_link_libraries(append_footer PRIVATE ainode_settings)
set_target_properties(append_footer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# The compiler adds a path into the builder's cache, from which a host must load nothing.
add_custom_command(TARGET ainode_duckdb POST_BUILD
  COMMAND ${PATCHELF} --remove-rpath $<TARGET_FILE:ainode_duckdb>
  COMMAND append_footer $<TARGET_FILE:ainode_duckdb> ${PROJECT_VERSION})
