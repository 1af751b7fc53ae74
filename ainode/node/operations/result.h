#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ainode/common/interface/table.h"
#include "ainode/forecasting/distributions/forecast.h"
#include "ainode/forecasting/scoring/scores.h"
#include "ainode/forecasting/series/series.h"
#include "ainode/forecasting/series/summary.h"

namespace ainode {

// As Basis in thrift/ainode.thrift.
struct Basis {
  std::vector<int64_t> history_times;
  std::vector<double> history;
  std::vector<double> deviations;
  std::vector<double> errors;
  Bounds bounds;
  bool has_counts = false;
  bool has_ended = false;
  Yardstick yardstick;
};

// The rows of one window: a forecast from one cut-off, or the reason that there is none. With
// SeriesResult it mirrors SeriesResult in thrift/ainode.thrift, which explains the fields.
struct WindowResult {
  bool has_numbers() const { return !forecast.empty(); }
  // Its levels are the median, the two edges of the band, and then the further quantiles.
  void set_numbers(Forecast numbers);
  // Leaves out a note that the message has already.
  void add_note(std::string_view note);
  // Leaves only the step, the cut-off and the reason.
  void refuse(const SeriesError& error);

  SeriesStatus status = SeriesStatus::kOk;
  std::string message;
  std::string freq;
  std::string model;
  std::optional<int64_t> cutoff;
  int64_t gap = 0;
  std::optional<int64_t> event_start;
  // Of static text.
  std::string_view kind;
  std::string covariate;
  std::shared_ptr<Basis> basis;
  std::vector<int64_t> times;
  std::vector<double> quantiles;
#define AINODE_COLUMN(name, help) std::vector<double> name;
  AINODE_STEP_COLUMNS(AINODE_COLUMN)
#undef AINODE_COLUMN
};

// What an operation made of one series, or of a group.
struct SeriesResult : WindowResult {
  // At least what it takes on the wire.
  int64_t size_bytes() const;

  int64_t index = 0;
  std::vector<WindowResult> windows;
  std::optional<Scores> scores;
  std::optional<Summary> summary;
  std::string target;
  std::vector<SeriesResult> members;
};

}  // namespace ainode
