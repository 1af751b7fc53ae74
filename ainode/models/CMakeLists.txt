ainode_library(models
  SOURCES model.cc weights.cc
          chronos/bolt.cc chronos/chronos2.cc chronos/layers.cc chronos/patches.cc chronos/rollout.cc
          chronos/token_map.cc
  USES spec compute)
