ainode_library(USES charts interface PUBLIC external::libduckdb
  PRIVATE external::boost external::iconv external::pugixml external::zip external::zlib)

add_executable(ainode-files main.cc)
target_link_libraries(ainode-files PRIVATE ainode_files CLI11::CLI11)
set_target_properties(ainode-files PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
