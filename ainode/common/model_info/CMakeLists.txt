ainode_library(USES os PRIVATE external::json)
