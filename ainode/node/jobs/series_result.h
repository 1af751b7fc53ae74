#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ainode/forecasting/scoring/scores.h"
#include "ainode/forecasting/series/series.h"
#include "ainode/forecasting/series/summary.h"

namespace ainode {

// A forecast from one cut-off, or the reason that there is none. With SeriesResult it mirrors
// SeriesResult in thrift/ainode.thrift, which explains the fields.
struct Forecast {
  SeriesStatus status = SeriesStatus::kOk;
  std::string message;
  std::string freq;
  std::string model;
  std::optional<int64_t> cutoff;
  std::vector<int64_t> times;
  std::vector<double> forecast;
  std::vector<double> mean;
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<double> quantiles;
  std::vector<double> actual;
  std::vector<double> score;

  bool has_numbers() const { return !forecast.empty(); }
  void add_note(std::string_view note);
  // Leaves only the step, the cut-off and the reason.
  void refuse(const SeriesError& error);
};

struct SeriesResult : Forecast {
  int64_t index = 0;
  std::vector<Forecast> windows;
  std::optional<Scores> scores;
  std::optional<Summary> summary;

  // At least what it takes on the wire.
  int64_t size_bytes() const;
};

}  // namespace ainode
