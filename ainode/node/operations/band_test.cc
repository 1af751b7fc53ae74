#include "ainode/node/operations/band_test.h"

#include <algorithm>

#include "ainode/node/operations/past_windows.h"

namespace ainode {
namespace {

// The slot before each point to judge: the last `last_n`, or those from the time `since` on. A
// point is a slot with a value, be that bad or a filled zero.
std::vector<int64_t> point_cutoffs(const RegularSeries& whole, const JobSettings& settings) {
  const int64_t most = settings.limits.max_windows;
  const int64_t wanted = settings.options.last_n.value_or(most + 1);
  const int64_t first_slot = std::max(
      whole.slots.front(),
      settings.since ? whole.grid().slot_of(*settings.since - 1, Align::kFloor) + 1 : INT64_MIN);
  std::vector<int64_t> cutoffs;
  if (whole.fill == Fill::kZero) {
    for (int64_t slot = whole.last_slot; slot >= first_slot && std::ssize(cutoffs) < wanted; --slot)
      cutoffs.push_back(slot - 1);
  } else {
    for (size_t row = whole.values.size(); row-- > 0 && std::ssize(cutoffs) < wanted;) {
      const int64_t slot = whole.slots[row];
      if (slot < first_slot) break;
      if (is_present(whole.values[row]) || whole.bad_slot_at(slot) != nullptr)
        cutoffs.push_back(slot - 1);
    }
  }
  if (cutoffs.empty()) {
    throw SeriesError(SeriesStatus::kNoData, "the series has no values to judge; its last is at {}",
                      whole.format_slot(whole.last_value_slot()));
  }
  if (std::ssize(cutoffs) > most) {
    throw SeriesError(SeriesStatus::kTooLarge,
                      "the series has over {} points to judge; give a later since, or raise "
                      "max_windows under [limits]",
                      most);
  }
  std::ranges::reverse(cutoffs);
  return cutoffs;
}

WindowResult judge_point(const Group& group, Window& window) {
  const Member& member = *window.member;
  const RegularSeries& whole = member.history->whole();
  const int64_t slot = window.cutoff.value_or(0) + 1;
  WindowResult point = window.take_result();
  if (const auto* bad = whole.bad_slot_at(slot)) {
    group.refuse(member, SeriesError(bad->status, "{}", explain_bad_slot(bad->status)), point);
  }
  if (point.has_numbers() && whole.grid().slot_of(point.times[0], Align::kNearest) != slot) {
    group.refuse(
        member,
        SeriesError(SeriesStatus::kIrregular,
                    "the point is off the step of the rows before it, {}; give freq", point.freq),
        point);
  }
  point.times = {whole.grid().time_of(slot).value_or(0)};
  point.actual = {whole.actual_at(slot)};
  if (point.has_numbers())
    point.score = {
        anomaly_score(point.actual[0], point.forecast[0], point.lower[0], point.upper[0])};
  return point;
}

}  // namespace

Operation make_band_test(const JobSettings& settings, const std::vector<ChosenModel>& models) {
  const Forecaster forecaster(settings, models);
  return [&settings, forecaster](Group& group) -> Task {
    const auto cutoffs = [&](const RegularSeries& whole) { return point_cutoffs(whole, settings); };
    co_await forecast_the_past(forecaster, group, cutoffs);
    for (Member& member : group.members) {
      for (Window& window : member.windows)
        member.result.windows.push_back(judge_point(group, window));
    }
  };
}

}  // namespace ainode
