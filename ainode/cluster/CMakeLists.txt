ainode_library(cluster
  SOURCES announcer.cc directory.cc etcd.cc options.cc record.cc router.cc weights_choice.cc
  USES net
  PRIVATE external::json)
