ainode_library(USES config)
