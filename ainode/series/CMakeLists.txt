ainode_library(series SOURCES
  frequency.cc grid.cc grid_fit.cc mean_and_drift.cc quantiles.cc regular_series.cc regularize.cc scores.cc
  seasonal_naive.cc series.cc sorted_series.cc spacing.cc step_inference.cc summary.cc time_text.cc
  times.cc windows.cc zone.cc)
