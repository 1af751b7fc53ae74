ainode_library(USES etcd jobs PUBLIC ainode_api external::thrift PRIVATE external::prometheus)
