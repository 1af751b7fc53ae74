ainode_library(iotdb
  SOURCES call_options.cc forecast.cc handler.cc history.cc identity.cc load_sample.cc loader.cc
          membership.cc message.cc model_ids.cc models.cc properties.cc service.cc tsblock.cc
  USES jobs net
  PUBLIC iotdb_api external::thrift)
