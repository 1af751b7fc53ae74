# It uses `os` only to look up a time zone's rules.
ainode_library(USES os)
