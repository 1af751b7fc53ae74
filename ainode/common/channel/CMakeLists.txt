ainode_library(USES model_info PRIVATE external::boost)
