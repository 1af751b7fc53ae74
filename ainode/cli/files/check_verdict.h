#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ainode/common/base/precision.h"

// What `ainode model check` measures, and how it judges that.
namespace ainode {

// One backtest, pooled over all series. A score is absent if the model or the data has none.
struct CheckRun {
  std::string model;
  // Absent for a model with no weights of its own.
  std::optional<Precision> precision;
  std::optional<double> mase;
  std::optional<double> wql;
  std::optional<double> mae;
  // Of the 80% prediction interval.
  std::optional<double> coverage;
  // Without the download and the pool's start.
  std::optional<double> seconds;
};

// A precision that has no scores.
struct SkippedPrecision {
  Precision precision = Precision::kFloat32;
  std::string reason;
};

struct ModelCheck {
  // The one score that the verdict goes by: the first of wql, mase and mae that the model and the
  // baseline both have.
  std::string_view score_name() const;
  std::optional<double> error_of(const CheckRun& run) const;
  // As a fraction of the error of `reference`. Absent if only that is 0.
  std::optional<double> error_change(const CheckRun& run, const CheckRun& reference) const;

  std::string revision;
  // As in `ainode model list`.
  bool is_checked = true;
  bool is_built_in = true;
  std::string path;
  bool is_example = false;
  int64_t horizon = 0;
  int64_t series = 0;
  int64_t points = 0;
  // Those in which the model failed a window that the baseline forecast.
  int64_t failed_series = 0;
  // The model in its default precision.
  CheckRun plain;
  std::vector<CheckRun> lowered;
  std::vector<SkippedPrecision> skipped;
  CheckRun baseline;
};

struct Verdict {
  // It is about the default precision alone. A lower one that does badly is only advised against.
  bool has_passed = false;
  // Whole sentences for people, a line for each finding.
  std::vector<std::string> lines;
};

Verdict judge_check(const ModelCheck& check);

}  // namespace ainode
