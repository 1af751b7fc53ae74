ainode_library(USES iotdb service PRIVATE tomlplusplus::tomlplusplus)
