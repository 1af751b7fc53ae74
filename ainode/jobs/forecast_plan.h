#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ainode/jobs/job_options.h"
#include "ainode/series/quantiles.h"
#include "ainode/spec/model_spec.h"

namespace ainode {

// As SeriesResult in thrift/ainode.thrift.
struct SeriesResult {
  int64_t index = 0;
  SeriesStatus status = SeriesStatus::kOk;
  std::string message;
  std::string freq;
  std::vector<int64_t> times;
  std::vector<double> forecast;
  std::vector<double> mean;
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<double> quantiles;
};

// A job's arguments applied to its model: turns a series into a request, and the prediction into
// rows. Both directions throw a SeriesError for a series that gets no forecast.
class ForecastPlan {
 public:
  // `options` passed their check. Throws an Error for those that this model does not take.
  ForecastPlan(const JobOptions& options, LocalModel model);

  const LocalModel& model() const { return model_; }
  // The size of a finished result's arrays.
  int64_t result_bytes() const;

  // Also gives `result` its times, step and notes.
  Request prepare(const Series& series, SeriesResult& result) const;
  void finish(const Prediction& prediction, SeriesResult& result) const;

 private:
  void add_covariate(const RegularSeries& series, size_t index, Request& request,
                     std::vector<std::string>& notes) const;

  LocalModel model_;
  SeriesRules rules_;
  int64_t horizon_;
  int64_t context_;
  double lowest_;
  double highest_;
  size_t extra_quantiles_;
  QuantileReader reader_;
  std::vector<std::string> notes_;
};

}  // namespace ainode
