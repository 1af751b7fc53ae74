ainode_library(cluster
  SOURCES announcer.cc directory.cc etcd.cc options.cc record.cc router.cc signature.cc
          weights_choice.cc
  USES net
  PRIVATE external::boost external::json)
# It logs, and plugins do not link glog.
set_source_files_properties(announcer.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
