#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "udf/common/hierarchy/part.h"
#include "udf/common/hierarchy/window_reconciler.h"

namespace ainode::udf {

// A call under `grouping_sets`. It holds the results of all series, sums the histories that come
// with them into totals, and once those are forecast too, reconciles the whole. Its methods are
// called in their order here.
class HierarchyCall {
 public:
  // `options` outlive it. Their last grouping set is that of the series themselves.
  explicit HierarchyCall(const api::JobOptions& options);

  // `totals` has a number for each other set, which the series under the same total share.
  void add_series(int64_t number, std::string key, std::vector<int64_t> totals);
  // For each target in turn. Throws an Error once the results are too large to hold.
  void answer_series(int64_t number, api::SeriesResult result);

  // Refuses each series whose steps are not those of most, and returns the options of the job that
  // forecasts the totals. `series_options` are those of the series' job.
  api::JobOptions begin_totals(const api::JobOptions& series_options);
  // The next series of that job, or nothing after the last.
  std::optional<api::Series> next_total();
  void answer_total(api::SeriesResult result);

  // Does a part of the work, and returns whether any is left.
  bool reconcile_a_step();

  // The results that go out under one series' number: those of the totals of which it is the first
  // series, and then its own.
  struct Results {
    int64_t number;
    std::vector<api::SeriesResult> parts;
  };
  bool has_results() const { return next_taken_ < series_.size(); }
  Results take_results();

 private:
  struct Target {
    // Oldest first. A forecast is one window, and so is the refusal of a whole backtest.
    std::vector<api::SeriesResult> windows;
    bool is_one_result = false;
    std::span<const int64_t> times;
    std::vector<double> history;
  };
  struct Series {
    int64_t number = 0;
    std::string key;
    std::vector<int64_t> totals;
    std::vector<Target> targets;
  };
  // One target at one cut-off.
  struct Section {
    size_t target;
    // For each series, and for each total.
    std::vector<Part> parts;
    std::vector<api::SeriesResult> totals;
  };

  void hold(int64_t bytes);
  void find_totals();
  // `age` counts the windows from the last.
  Section make_section(size_t target, size_t age);
  // Of the total at `place` among those of all sections.
  void set_window(size_t place, api::SeriesResult own);
  void add_parts(std::vector<api::SeriesResult> windows, size_t set, size_t target,
                 Results& results) const;

  const api::JobOptions& options_;
  const bool is_scored_;
  Reconciliation method_ = Reconciliation::kWlsVar;
  int64_t held_bytes_ = 0;

  // By number, until they are all answered.
  std::map<int64_t, Series> arriving_;
  // The histories of most series have the same times.
  std::set<std::vector<int64_t>> calendars_;

  // In the order of their keys, so that no sum depends on the order in which they came.
  std::vector<Series> series_;
  // Its totals are in the order of their first series.
  Hierarchy hierarchy_;
  std::vector<size_t> set_of_total_;
  // By target, and then oldest first.
  std::vector<Section> sections_;
  // The place of each total that was sent.
  std::vector<size_t> sent_places_;
  size_t next_place_ = 0;

  size_t next_section_ = 0;
  std::optional<WindowReconciler> reconciler_;
  size_t next_taken_ = 0;
  size_t next_taken_total_ = 0;
};

}  // namespace ainode::udf
