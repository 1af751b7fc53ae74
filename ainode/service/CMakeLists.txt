ainode_library(service
  SOURCES auth.cc convert.cc handlers.cc metrics.cc monitor.cc server.cc session.cc
  USES jobs net
  PUBLIC ainode_api external::thrift
  PRIVATE external::prometheus)
