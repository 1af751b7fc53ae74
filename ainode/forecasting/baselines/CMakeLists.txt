ainode_library(USES distributions)
