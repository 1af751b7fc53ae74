ainode_library(FOLDERS * USES backends classical)
if(TARGET OpenMP::OpenMP_CXX)
  # at::parallel_for is in a header, and serial without it.
  target_link_libraries(ainode_models PRIVATE OpenMP::OpenMP_CXX)
endif()
