# It uses `os` only to look up a time zone's rules.
ainode_library(USES os)
# Its loops run over all of a series' times, and are worth vectorising.
target_compile_options(ainode_calendar PRIVATE -O3)
