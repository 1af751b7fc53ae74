# It uses `os` only to look up a time zone's rules and to read a table of holidays.
ainode_library(USES os)
# Its loops run over all of a series' times, and are worth vectorising.
target_compile_options(ainode_calendar PRIVATE -O3)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${AINODE_HOLIDAYS} ${PROJECT_BINARY_DIR}/share/holidays SYMBOLIC)
