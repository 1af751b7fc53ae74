ainode_library(base
  SOURCES address.cc error.cc event_loop.cc file.cc gpu.cc log.cc machine.cc paths.cc precision.cc process.cc
          rank_link.cc table.cc text.cc units.cc
  PUBLIC Threads::Threads external::glog ${CMAKE_DL_LIBS})
target_compile_definitions(ainode_base PUBLIC AINODE_VERSION="${PROJECT_VERSION}")
