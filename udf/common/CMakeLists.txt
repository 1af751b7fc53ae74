# What every database's plugin does alike.
add_library(ainode_udf STATIC arguments.cc result_columns.cc results.cc series_builder.cc
  time_type.cc)
target_link_libraries(ainode_udf PUBLIC ainode_client)
