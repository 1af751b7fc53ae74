ainode_library(service
  SOURCES announcement.cc auth.cc convert.cc handlers.cc metrics.cc monitor.cc server.cc session.cc
  USES cluster jobs net
  PUBLIC ainode_api external::thrift
  PRIVATE external::prometheus)
