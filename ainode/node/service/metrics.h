#pragma once

#include <memory>
#include <string>

#include "ainode/node/jobs/job_table.h"
#include "ainode/node/pool/status.h"

namespace ainode {

// The node's Prometheus metrics. Labels are models, devices, states and error codes, so their
// number is bounded. Thread-safe.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  // It outlives what calls these.
  PoolEvents pool_events();
  // Shows its counters at 0, since one that starts at 1 shows no increase.
  void add_model(const std::string& model);
  void count_job(const JobStatus& ended);
  void count_series(const std::string& model, SeriesStatus status);
  void count_error(ErrorCode code);
  // For as long as the result lives.
  std::shared_ptr<void> count_connection();

  // In the text format, with the gauges read off the arguments.
  std::string render(const DispatcherStatus& pools, const JobTable& jobs);

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace ainode
