# The announcer logs, and plugins do not link glog.
ainode_library(USES net APART announcer.cc PRIVATE external::boost external::json)
