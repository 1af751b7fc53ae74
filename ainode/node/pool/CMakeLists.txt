ainode_library(USES scheduler channel)
