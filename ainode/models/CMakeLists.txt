ainode_library(models
  SOURCES model.cc scaling.cc weights.cc
          chronos/bolt.cc chronos/chronos2.cc chronos/layers.cc chronos/patches.cc chronos/rollout.cc
          chronos/token_map.cc
          timesfm/decoding.cc timesfm/kv_cache.cc timesfm/timesfm.cc
  USES spec compute)
