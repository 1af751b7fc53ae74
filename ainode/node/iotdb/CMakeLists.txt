ainode_library(USES jobs net PUBLIC iotdb_api external::thrift)
