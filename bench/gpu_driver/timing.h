#pragma once

#include <algorithm>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

// The timed parts of bench/gpu, in C++ because Python could not feed a GPU.
namespace ainode::bench {

using nlohmann::json;

struct Workload {
  // Reads {"name", "lengths", "values", "horizon", "seconds"}. "values" names a file of doubles.
  explicit Workload(const json& description);

  std::string name;
  // A bulk run goes round these until the time is up.
  std::vector<std::vector<double>> series;
  int64_t horizon = 0;
  double seconds = 0;

  // The forecasts of this many are returned, to be compared with another run's.
  int64_t compared_series() const { return std::min<int64_t>(std::ssize(series), 64); }
  // A lone series is sent again only when it has been answered.
  bool is_lone() const { return series.size() == 1; }
};

// Counts the answers of a run. Its first quarter is left out, since the pipeline is filling and the
// libraries meet new shapes.
class Meter {
 public:
  explicit Meter(double seconds);
  void count(int64_t answers);
  bool is_over() const;
  double series_per_second() const;
  // Of the time from one call of `count` to the next.
  double median_milliseconds() const;

 private:
  double seconds_;
  double start_;
  // The time of each call of `count`, and its argument.
  std::vector<std::pair<double, int64_t>> counts_;
};

// Each takes the benchmark's request, and returns what it measured. gpu.py shows the keys of both.

// One pool's worker, fed straight by its scheduler.
json time_worker(const json& request);
// The node at AINODE_HOME, through the C++ client that the database extensions use.
json time_node(const json& request);
// A pool's scheduler alone, with no worker.
json time_admission(const json& request);

}  // namespace ainode::bench
