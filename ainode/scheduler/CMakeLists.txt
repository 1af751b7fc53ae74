ainode_library(scheduler SOURCES device_turns.cc placement.cc pool_scheduler.cc waiting_queue.cc USES spec)
