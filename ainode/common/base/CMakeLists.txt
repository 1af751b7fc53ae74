# Plugins do not link glog.
ainode_library(APART log.cc PUBLIC Threads::Threads external::glog)
target_compile_definitions(ainode_base PUBLIC AINODE_VERSION="${PROJECT_VERSION}")
