ainode_library(base
  SOURCES address.cc control_group.cc error.cc event_loop.cc file.cc gpu.cc log.cc machine.cc memory_budget.cc
          paths.cc precision.cc process.cc rank_link.cc table.cc text.cc units.cc zone_database.cc
  PUBLIC Threads::Threads external::glog ${CMAKE_DL_LIBS})
# Plugins do not link glog, and must not replace the time zone rules of their host's libstdc++.
set_source_files_properties(log.cc zone_database.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(ainode_base PUBLIC AINODE_VERSION="${PROJECT_VERSION}")
