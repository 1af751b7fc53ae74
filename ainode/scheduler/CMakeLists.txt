ainode_library(scheduler SOURCES device.cc placement.cc pool_scheduler.cc waiting_queue.cc USES spec)
