ainode_library(series SOURCES
  bounds.cc buckets.cc frequency.cc grid.cc grid_fit.cc input_end.cc jumps.cc long_run.cc mean_and_drift.cc
  mean_guard.cc outliers.cc quantiles.cc regular_series.cc regularize.cc scores.cc seasonal_naive.cc
  series.cc sorted_series.cc spacing.cc step_inference.cc summary.cc time_text.cc times.cc windows.cc
  zone.cc)
