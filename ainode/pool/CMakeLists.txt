ainode_library(pool
  SOURCES device_pools.cc dispatcher.cc dispatcher_placement.cc model_queue.cc pool.cc pools.cc
          refusal.cc step_record.cc weights_check.cc worker_group.cc worker_process.cc
  USES scheduler channel)
