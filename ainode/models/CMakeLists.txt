ainode_library(models
  SOURCES continuation.cc fitted.cc kv_cache.cc load.cc model.cc scaling.cc weights.cc
          chronos/bolt.cc chronos/chronos2.cc chronos/layers.cc chronos/patches.cc chronos/rollout.cc
          chronos/token_map.cc
          timer/decoder.cc timer/flow_head.cc timer/sundial.cc timer/timer.cc
          timesfm/decoding.cc timesfm/timesfm.cc
  USES spec compute classical)
if(TARGET OpenMP::OpenMP_CXX)
  # at::parallel_for is in a header, and serial without it.
  target_link_libraries(ainode_models PRIVATE OpenMP::OpenMP_CXX)
endif()
