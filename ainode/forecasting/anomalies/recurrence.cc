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
double daily_or_weekly_offset(const Track& track, size_t index, int side, int64_t day,
                              int64_t leeway) {
  const auto earlier = [&](int64_t days) {
    return offset_earlier(track, index, side, days * day, leeway);
  };
  const bool has_two_weeks = track.points.times[index] - track.points.times.front() >= 14 * day;
  return std::max(std::min(earlier(1), earlier(2)),
                  has_two_weeks ? std::min(earlier(7), earlier(14)) : earlier(7));
}

}  // namespace

double recurring_offset(const Track& track, size_t index, int side, bool is_punctual) {
  // Five minutes, or half an hour.
  const int64_t leeways_per_day = is_punctual ? 288 : 48;
  const Points& points = track.points;
  if (points.rules.timeline.type != TimeType::kInteger)
    return daily_or_weekly_offset(track, index, side, kDayUs, kDayUs / leeways_per_day);
  // Integers have no clock, so their step is taken for each of the commonest in turn.
  constexpr int64_t kLongestStep = int64_t{1} << 44;
  const int64_t step = std::min(points.times[index - 1] - points.times[index - 2], kLongestStep);
  double offset = -HUGE_VAL;
  for (const int64_t step_us : {kMinuteUs, 5 * kMinuteUs, kHourUs}) {
    const int64_t day = kDayUs / step_us * step;
    offset =
        std::max(offset, daily_or_weekly_offset(track, index, side, day, day / leeways_per_day));
  }
  return offset;
}

double recurring_error(const Track& track, size_t index, size_t first) {
  constexpr int64_t kLeewayUs = 30 * kMinuteUs;
  const Points& points = track.points;
  std::optional<double> least;
  for (const int64_t days : {1, 2}) {
    const int64_t then = time_before(points, index, days * kDayUs);
    const size_t begin = points.index_of(then - kLeewayUs);
    if (begin < first) break;
    double largest = 0;
    for (size_t i = begin; points.times[i] <= then + kLeewayUs; ++i)
      largest = std::fmax(largest, std::abs(points.values[i] - track.profiles[i]));
    least = std::min(least.value_or(largest), largest);
  }
  return least.value_or(0);
}

double profile_at(const Points& points, size_t index) {
  if (points.rules.timeline.type == TimeType::kInteger) return NAN;
  const double weekly = median_of_days(points, index, {1, 7, 14});
  return is_present(weekly) ? weekly : median_of_days(points, index, {1, 2, 3});
}

}  // namespace ainode
