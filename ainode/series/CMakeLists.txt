ainode_library(series SOURCES frequency.cc grid.cc quantiles.cc regular_series.cc series.cc times.cc)
