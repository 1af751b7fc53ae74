ainode_library(USES charts families interface PUBLIC external::libduckdb
  PRIVATE external::boost external::iconv external::json external::pugixml external::zip
  external::zlib)

# `ainode model check` finds its default data where an installation has it.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/examples SYMBOLIC)

add_executable(ainode-files main.cc)
target_link_libraries(ainode-files PRIVATE ainode_files CLI11::CLI11)
set_target_properties(ainode-files PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
