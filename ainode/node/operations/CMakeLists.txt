# The SQL functions are compiled apart, so that an edit to one is quick to try. So is a coroutine
# that holds a type of its own file, which GCC refuses in a unity build.
ainode_library(USES interface series anomalies baselines intermittent scoring reconcile registry
  APART backtest.cc basis.cc calibrate.cc cumulative.cc detect_anomalies.cc evaluate.cc explain.cc
    forecast.cc inspect.cc refine.cc)
