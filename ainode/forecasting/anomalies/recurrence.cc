#include "ainode/forecasting/anomalies/recurrence.h"

#include <algorithm>
#include <array>

#include "ainode/forecasting/anomalies/peaks.h"

namespace ainode {
namespace {

// By the wall clock.
int64_t time_before(const Points& points, size_t index, int64_t ago) {
  const Zone& zone = points.rules.timeline.zone;
  return zone.to_utc(zone.to_local(points.times[index]) - ago);
}

// The median of the values that many days before the point `index`.
double median_of_days(const Points& points, size_t index, const std::array<int, 3>& days) {
  const int64_t leeway = std::min(points.times[index] - points.times[index - 1], kHourUs) / 2;
  std::array<double, 3> values{};
  for (size_t i = 0; i < days.size(); ++i) {
    const int64_t then = time_before(points, index, days.at(i) * kDayUs);
    const size_t found = points.index_of(then - leeway);
    if (points.times[found] > then + leeway || index - found > kRecurrenceMemory) return NAN;
    values.at(i) = points.values[found];
  }
  return nth_largest(values, 1);
}

// Within `leeway` of the time `ago` before the point `index`.
double offset_earlier(const Track& track, size_t index, int side, int64_t ago, int64_t leeway) {
  const Points& points = track.points;
  const int64_t then = time_before(points, index, ago);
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

double profile_at(const Points& points, size_t index) {
  if (points.rules.timeline.type == TimeType::kInteger) return NAN;
  const double weekly = median_of_days(points, index, {1, 7, 14});
  return is_present(weekly) ? weekly : median_of_days(points, index, {1, 2, 3});
}

}  // namespace ainode
