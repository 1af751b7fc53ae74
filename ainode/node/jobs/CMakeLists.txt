ainode_library(USES series baselines scoring registry pool)
