ainode_library(USES distributions PRIVATE external::boost)
