#pragma once

#include <optional>
#include <vector>

#include "ainode/forecasting/series/sorted_series.h"
#include "ainode/node/jobs/forecast_plan.h"
#include "ainode/node/pool/submission.h"

namespace ainode {

// One series through its job's operation. It is cut into windows, each a forecast from one cut-off,
// which are started one at a time so that a long backtest is never in memory whole. A plain
// forecast has one window, and an inspection none.
//
// Under on_error 'fail', any call may throw the Error that fails the job.
class SeriesTask {
 public:
  // `plan` outlives it.
  SeriesTask(const ForecastPlan& plan, const Series& series, int64_t index);

  bool has_window_to_start() const { return started_ < windows_.size(); }
  // Returns the window's number and its request, or nothing if it needed none and is finished.
  std::optional<NumberedRequest> start_window();
  void finish_window(int64_t number, const Answer& answer);
  // Of a plain forecast.
  std::optional<SeriesResult> partial_result(const Prediction& so_far) const;

  bool is_finished() const { return finished_ == windows_.size(); }
  SeriesResult take_result();

  // What it holds now, and what its result will.
  int64_t size_bytes() const;

 private:
  struct Window {
    // A slot of whole_.
    int64_t cutoff = 0;
    Forecast forecast;
    Corrections corrections;
    // For scores.
    std::vector<double> actual;
    std::vector<double> baseline;
    ErrorScale scale;
  };

  Operation operation() const { return plan_.settings().operation; }
  void plan_windows();
  void inspect();

  RegularSeries history_of(const Window& window, const SeriesRules& rules) const;
  void look_ahead(const RegularSeries& history, Window& window) const;
  void recover(const SeriesError& error, Window& window) const;
  void refuse(const SeriesError& error, Forecast& forecast) const;

  void conclude_backtest();
  void conclude_evaluation();
  void note_unscored_windows(const Forecast* last_refused);
  void conclude_anomalies();

  const ForecastPlan& plan_;
  std::string key_;
  SortedSeries series_;
  // The history that windows are cut from and judged by.
  std::optional<RegularSeries> whole_;
  std::vector<Window> windows_;
  size_t started_ = 0;
  size_t finished_ = 0;
  SeriesResult result_;
};

}  // namespace ainode
