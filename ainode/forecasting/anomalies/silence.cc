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
  // The third longest counts, so that two earlier outages do not hide the next.
  double usual = nth_largest(gaps, std::min<size_t>(2, gaps.size() / 32));
  // But where gaps are common they have a long tail, and the longest is probably no outage.
  if (nth_largest(gaps, gaps.size() / 16) > 0) usual = std::min(std::ranges::max(gaps), 4 * usual);
  return static_cast<int64_t>(std::clamp<double>(kMargin * usual, kAlwaysNormalSteps, kMostSlots));
}

// The steps after a value that have none.
struct Gap {
  int64_t last_value_slot = 0;
  int64_t steps = 0;
};

// Judges the gaps after the points of one block, by those before the block.
class UsualGaps {
 public:
  UsualGaps(const Points& points, const Block& block) : points_(points), known_(block.begin) {
    const Frequency step = points.step_before(known_);
    step_ticks_ = step.has_dates() ? 1 : step.step_ticks();
  }

  // The gap after the point `index`, if it is too long.
  std::optional<Gap> silence_after(size_t index) {
    const int64_t from = points_.times[index];
    const std::optional<int64_t> until =
        index + 1 < points_.size() ? points_.times[index + 1] - 1 : points_.due_until;
    if (!until || *until - from <= kAlwaysNormalSteps * step_ticks_) return std::nullopt;
    // A row with a bad value is reported as that.
    const auto bad = std::ranges::upper_bound(points_.bad, from, {}, &Points::Bad::time);
    const int64_t end = bad == points_.bad.end() ? *until : std::min(*until, bad->time - 1);
    const int64_t slot = grid().slot_of(from, Align::kNearest);
    const Gap gap{slot, grid().slot_of(end, Align::kFloor) - slot};
    return gap.steps > most_steps_ ? std::optional(gap) : std::nullopt;
  }

  // For a silence that has been found, these two give the rows of its first and its last step.
  Verdict first_row(const Gap& gap) { return row_at(gap, most_steps_ + 1); }
  Verdict last_row(const Gap& gap) { return row_at(gap, gap.steps); }

 private:
  Verdict row_at(const Gap& gap, int64_t steps) {
    return {.time = grid().time_of(gap.last_value_slot + steps).value_or(0),
            .score = std::min(static_cast<double>(steps) / static_cast<double>(most_steps_),
                              kHighestScore),
            .kind = Kind::kSilent};
  }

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
    quiet = usual.silence_after(first - 1) ? 0 : quiet + 1;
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
      const std::optional<Gap> gap = usual.silence_after(index);
      if (!gap) continue;
      Verdict row = usual.first_row(*gap);
      // A few values that get through do not end an outage.
      row.event_start =
          !rows.empty() && index - last_index <= kBriefLull ? rows.back().event_start : row.time;
      row.message = "there has been no value since " +
                    format_time(points.times[index], points.rules.timeline.type);
      rows.push_back(row);
      last_index = index;
      const Verdict last = usual.last_row(*gap);
      if (index + 1 < points.size() || last.time == row.time) continue;
      row.time = last.time;
      row.score = last.score;
      rows.push_back(std::move(row));
    }
  }
  return rows;
}

}  // namespace ainode
