#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "ainode/forecasting/anomalies/blocks.h"
#include "ainode/forecasting/anomalies/events.h"
#include "ainode/forecasting/anomalies/normal_range.h"
#include "ainode/forecasting/anomalies/stuck.h"

namespace ainode {

// The memory that a scan takes for each point that it reads, and for each row of its result.
inline constexpr int64_t kBytesPerPoint = 72;
inline constexpr int64_t kBytesPerRow = 64;

// Looks for anomalies in the selected points of one series. Its caller makes the forecasts:
//
//   while (!scan.is_done()) {
//     for (size_t block : scan.take_unasked()) scan.set_forecast(block, …);
//     scan.advance(on_verdict);
//   }
//
// A verdict depends only on the points up to its own. The scan starts at the first selected point,
// and goes back further only if an anomaly's event may have begun before that.
class Scan {
 public:
  // `criteria` outlive it. It is done at once if nothing is selected.
  Scan(Points points, const Selection& selection, const Criteria& criteria);
  Scan(const Scan&) = delete;
  Scan& operator=(const Scan&) = delete;

  const Points& points() const { return track_.points; }
  const Block& block(size_t number) const { return blocks_[number]; }
  // With the rows that it has yet to give.
  int64_t size_bytes() const;

  // The numbers of the blocks that need a forecast before it can go on.
  std::vector<size_t> take_unasked();
  // `times` ascend, and each has a median. The block's points get `status` and `message`.
  void set_forecast(size_t number, std::span<const int64_t> times, std::span<const double> medians,
                    SeriesStatus status, std::string message);
  void set_failure(size_t number, const SeriesError& error);

  bool is_done() const { return next_row_ == points().size() && others_.empty(); }
  // Judges one more block, and gives `on_verdict` each further row, in the order of time.
  void advance(const std::function<void(Verdict)>& on_verdict);

 private:
  struct Outcome {
    SeriesStatus status = SeriesStatus::kOk;
    std::string message;
  };

  void select(const Selection& selection);
  void start_at(size_t first);
  void judge_block(const Block& block, const std::function<void(Verdict)>& on_verdict);
  Verdict judge(size_t index, const NormalRange& range);
  void give(Verdict verdict, const std::function<void(Verdict)>& on_verdict);

  const Criteria& criteria_;
  Track track_;
  const std::vector<Block> blocks_;
  // For each block.
  std::vector<Outcome> outcomes_;
  // The blocks from this one on have been asked for.
  size_t first_asked_;

  // The rows that are no points with a good value, and have not been given yet. They ascend.
  std::deque<Verdict> others_;
  // The first point that is selected, and the first whose row has not been given.
  size_t first_selected_ = 0;
  size_t next_row_ = 0;

  // The current pass over the points: where it began, and how far it is.
  size_t first_judged_ = 0;
  size_t next_judged_ = 0;
  std::unique_ptr<Events> events_;
  std::unique_ptr<StuckValues> stuck_;
};

}  // namespace ainode
