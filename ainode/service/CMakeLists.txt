ainode_library(service
  SOURCES convert.cc handlers.cc server.cc
  USES jobs
  PUBLIC ainode_api external::thrift)
