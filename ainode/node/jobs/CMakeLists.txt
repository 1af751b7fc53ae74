ainode_library(USES operations pool)
