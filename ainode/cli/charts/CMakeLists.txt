ainode_library(USES calendar)
