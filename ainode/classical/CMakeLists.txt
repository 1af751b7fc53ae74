ainode_library(classical
  SOURCES arima.cc arma.cc classical.cc differencing.cc ets.cc minimize.cc seasons.cc stl.cc theta.cc
  PRIVATE external::nlopt)
target_compile_options(ainode_classical PRIVATE -O3)
