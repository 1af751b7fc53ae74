ainode_library(USES series)
