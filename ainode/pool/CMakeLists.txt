ainode_library(pool
  SOURCES dispatcher.cc model_queue.cc pool.cc pools.cc worker_process.cc
  USES scheduler channel)
