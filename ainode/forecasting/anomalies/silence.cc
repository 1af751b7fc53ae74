#include "ainode/forecasting/anomalies/silence.h"

#include <algorithm>

#include "ainode/forecasting/anomalies/events.h"
#include "ainode/forecasting/anomalies/peaks.h"
#include "ainode/forecasting/calendar/time_text.h"

namespace ainode {
namespace {

// One reading may be lost, and the next may still be on its way.
constexpr int64_t kAlwaysNormalSteps = 2;

// `gaps` has the number of missing steps after each earlier value.
int64_t longest_normal_gap(std::vector<double> gaps) {
  constexpr double kMargin = 3;
  constexpr size_t kValuesPerOutage = 32;
  constexpr size_t kValuesPerCommonGap = 16;
  constexpr double kLongestTail = 4;
  // The third longest counts, so that two earlier outages do not hide the next.
  double usual = nth_largest(gaps, std::min<size_t>(2, gaps.size() / kValuesPerOutage));
  // But where gaps are common they have a long tail, and the longest is probably no outage.
  if (nth_largest(gaps, gaps.size() / kValuesPerCommonGap) > 0)
    usual = std::min(std::ranges::max(gaps), kLongestTail * usual);
  return static_cast<int64_t>(std::clamp<double>(kMargin * usual, kAlwaysNormalSteps, kMostSlots));
}

// The steps after a value that have none.
struct Gap {
  int64_t last_value_time = 0;
  int64_t last_value_slot = 0;
  int64_t steps = 0;
  bool still_lasts = false;
};

// Judges the gaps after the points of one block, by those before the block.
class UsualGaps {
 public:
  UsualGaps(const Points& points, const Block& block) : points_(points), known_(block.begin) {
    const Frequency step = points.step_before(known_);
    step_ticks_ = step.has_dates() ? 1 : step.step_ticks();
  }

  // The gaps between the point `index` and the next that are too long. A row with a bad value ends
  // one gap, and starts another.
  std::vector<Gap> silences_after(size_t index) {
    std::vector<Gap> gaps;
    int64_t from = points_.times[index];
    const bool is_last = index + 1 == points_.size();
    const int64_t until = is_last ? points_.due_until.value_or(from) : points_.times[index + 1] - 1;
    auto bad = std::ranges::upper_bound(points_.bad, from, {}, &Points::Bad::time);
    while (until - from > kAlwaysNormalSteps * step_ticks_) {
      const int64_t end = bad == points_.bad.end() ? until : std::min(until, bad->time - 1);
      const int64_t slot = grid().slot_of(from, Align::kNearest);
      const Gap gap{from, slot, grid().slot_of(end, Align::kFloor) - slot, is_last && end == until};
      if (gap.steps > most_steps_) gaps.push_back(gap);
      if (end == until) break;
      from = (bad++)->time;
    }
    return gaps;
  }

  // Without an `event_start`, the silence starts an event.
  void add_rows(const Gap& gap, std::optional<int64_t> event_start, std::vector<Verdict>& rows) {
    const auto add_row = [&](int64_t steps) {
      const int64_t time = grid().time_of(gap.last_value_slot + steps).value_or(0);
      event_start = event_start.value_or(time);
      rows.push_back(
          {.time = time,
           .score = std::min(static_cast<double>(steps) / static_cast<double>(most_steps_),
                             kHighestScore),
           .kind = Kind::kSilent,
           .event_start = event_start,
           .message = "there has been no value since " +
                      format_time(gap.last_value_time, points_.rules.timeline.type)});
    };
    add_row(most_steps_ + 1);
    if (gap.still_lasts && gap.steps > most_steps_ + 1) add_row(gap.steps);
  }

 private:
  // Few blocks have a gap, so this is worked out only for those.
  const Grid& grid() {
    if (grid_) return *grid_;
    const Grid& grid = grid_.emplace(points_.grid_before(known_, kValueMemory));
    const auto times = std::span(points_.times).first(known_).last(std::min(known_, kValueMemory));
    std::vector<size_t> closed;
    const std::vector<int64_t> slots = grid.slots_of(times, Align::kNearest, closed);
    std::vector<double> gaps;
    for (size_t i = 1; i < slots.size(); ++i)
      gaps.push_back(static_cast<double>(slots[i] - slots[i - 1] - 1));
    most_steps_ = longest_normal_gap(std::move(gaps));
    return grid;
  }

  const Points& points_;
  size_t known_;
  int64_t step_ticks_ = 0;
  std::optional<Grid> grid_;
  // The longest gap that is normal.
  int64_t most_steps_ = 0;
};

// The first point from which on the silences are in the same events as they would be from the
// start.
size_t before_any_event(const Points& points, std::span<const Block> blocks, size_t first) {
  size_t quiet = 0;
  for (; first > blocks.front().begin && quiet < kBriefLull; --first) {
    UsualGaps usual(points, blocks[block_of(blocks, first - 1)]);
    quiet = usual.silences_after(first - 1).empty() ? quiet + 1 : 0;
  }
  return first;
}

}  // namespace

std::vector<Verdict> find_silences(const Points& points, std::span<const Block> blocks,
                                   size_t first) {
  std::vector<Verdict> rows;
  if (blocks.empty()) return rows;
  first = before_any_event(points, blocks, std::max(first, blocks.front().begin));
  size_t last_index = 0;
  for (const Block& block : blocks.subspan(block_of(blocks, first))) {
    UsualGaps usual(points, block);
    for (size_t index = std::max(block.begin, first); index < block.end; ++index) {
      for (const Gap& gap : usual.silences_after(index)) {
        // A few values that get through do not end an outage.
        const bool goes_on = !rows.empty() && index - last_index <= kBriefLull;
        usual.add_rows(gap, goes_on ? rows.back().event_start : std::nullopt, rows);
        last_index = index;
      }
    }
  }
  return rows;
}

}  // namespace ainode
