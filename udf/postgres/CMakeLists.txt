# Only C includes PostgreSQL's headers; bridge/bridge.h says why.
enable_language(C)

execute_process(COMMAND ${AINODE_PG_CONFIG} --includedir-server OUTPUT_VARIABLE postgres_headers
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

add_library(ainode_postgres_bridge STATIC bridge/bridge.cc bridge/call.cc
  bridge/declarations.cc bridge/errors.cc bridge/listing.cc bridge/result_queue.cc)
target_link_libraries(ainode_postgres_bridge PRIVATE ainode_udf)

add_library(ainode_postgres_server OBJECT argument_hint.c arguments.c exchange.c extension.c input.c
  output.c relation.c report.c settings.c source.c times.c totals.c zone_rules.c)
target_include_directories(ainode_postgres_server PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(ainode_postgres_server SYSTEM PRIVATE ${postgres_headers})
# The headers of a server built with glibc before 2.26 ask for this, which locale.h has replaced.
file(CONFIGURE OUTPUT old_glibc/xlocale.h CONTENT "")
target_include_directories(ainode_postgres_server SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/old_glibc)
target_compile_definitions(ainode_postgres_server PRIVATE _GNU_SOURCE)
# PostgreSQL's inline functions count on the last two, and its callbacks have fixed parameters.
target_compile_options(ainode_postgres_server PRIVATE -Wall -Wextra -Wshadow
  -Wno-missing-field-initializers -Wno-unused-parameter -fno-strict-aliasing -fwrapv)

add_library(ainode_postgres MODULE)
target_link_libraries(ainode_postgres PRIVATE ainode_postgres_server ainode_postgres_bridge ainode_plugin)
target_link_options(ainode_postgres PRIVATE
  -static-libgcc LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(ainode_postgres PROPERTIES PREFIX "" OUTPUT_NAME ainode
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# The compiler adds a path into the builder's cache, from which a server must load nothing.
add_custom_command(TARGET ainode_postgres POST_BUILD
  COMMAND ${PATCHELF} --remove-rpath $<TARGET_FILE:ainode_postgres>)
