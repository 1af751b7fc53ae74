# The SQL functions are compiled apart, so that an edit to one is quick to try.
ainode_library(USES interface series anomalies baselines scoring registry
  APART backtest.cc detect_anomalies.cc evaluate.cc forecast.cc inspect.cc)
