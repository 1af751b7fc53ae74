#pragma once

#include <functional>
#include <vector>

#include "ainode/node/iotdb/call_options.h"
#include "ainode/node/iotdb/tsblock.h"
#include "ainode/node/jobs/job_table.h"

namespace ainode::iotdb {

// One FORECAST or CALL INFERENCE.
struct ForecastCall {
  CatalogueEntry model;
  // The first column is forecast, and any others are its past covariates.
  TsBlock input;
  int64_t horizon = 0;
  CallOptions options;
};

// Runs it as a job, and returns a value for each step after the last row. Throws an Error if there
// are none. `on_wait` is as for Jobs::run.
std::vector<double> run_forecast(JobTable& jobs, ForecastCall call,
                                 const std::function<void()>& on_wait);

}  // namespace ainode::iotdb
