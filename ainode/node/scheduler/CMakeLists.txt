ainode_library(USES model_info)
