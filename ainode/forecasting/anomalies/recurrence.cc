#include "ainode/forecasting/anomalies/recurrence.h"

#include <algorithm>

namespace ainode {
namespace {

// Within `leeway` of the time `ago` before the point `index`, by the wall clock.
double offset_earlier(const Track& track, size_t index, int side, int64_t ago, int64_t leeway) {
  const Points& points = track.points;
  const Zone& zone = points.rules.timeline.zone;
  const int64_t then = zone.to_utc(zone.to_local(points.times[index]) - ago);
  const size_t begin = points.index_of(then - leeway);
  double furthest = -HUGE_VAL;
  if (index - begin > kRecurrenceMemory) return furthest;
  for (size_t i = begin; i < index && points.times[i] <= then + leeway; ++i)
    furthest = std::fmax(furthest, side * (points.values[i] - track.levels[i]));
  return furthest;
}

// `day` is the length of one.
double daily_or_weekly_offset(const Track& track, size_t index, int side, int64_t day) {
  // Half an hour, since scheduled jobs often wait for a random while.
  const int64_t leeway = day / 48;
  double offset = -HUGE_VAL;
  for (const int64_t period : {day, 7 * day}) {
    offset = std::max(offset, std::min(offset_earlier(track, index, side, period, leeway),
                                       offset_earlier(track, index, side, 2 * period, leeway)));
  }
  return offset;
}

}  // namespace

double recurring_offset(const Track& track, size_t index, int side) {
  const Points& points = track.points;
  if (points.rules.timeline.type != TimeType::kInteger)
    return daily_or_weekly_offset(track, index, side, kDayUs);
  // Integers have no clock, so their step is taken for each of the commonest in turn.
  constexpr int64_t kLongestStep = int64_t{1} << 44;
  const int64_t step = std::min(points.times[index - 1] - points.times[index - 2], kLongestStep);
  double offset = -HUGE_VAL;
  for (const int64_t step_us : {kMinuteUs, 5 * kMinuteUs, kHourUs})
    offset = std::max(offset, daily_or_weekly_offset(track, index, side, kDayUs / step_us * step));
  return offset;
}

}  // namespace ainode
