ainode_library(client
  SOURCES admin.cc connection.cc endpoint.cc job_stream.cc progress_bar.cc series_spool.cc
  PUBLIC ainode_api)
