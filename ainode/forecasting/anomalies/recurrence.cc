#include "ainode/forecasting/anomalies/recurrence.h"

#include <algorithm>

namespace ainode {
namespace {

// Scheduled jobs often wait for a random part of an hour.
constexpr int64_t kLeewayUs = 30 * kMinuteUs;

double offset_earlier(const Track& track, size_t index, int side, int64_t ago_us) {
  const Points& points = track.points;
  const Zone& zone = points.rules.timeline.zone;
  const int64_t then = zone.to_utc(zone.to_local(points.times[index]) - ago_us);
  const size_t begin = points.index_of(then - kLeewayUs);
  double furthest = -HUGE_VAL;
  if (index - begin > kRecurrenceMemory) return furthest;
  for (size_t i = begin; points.times[i] <= then + kLeewayUs; ++i)
    furthest = std::fmax(furthest, side * (points.values[i] - track.levels[i]));
  return furthest;
}

}  // namespace

double recurring_offset(const Track& track, size_t index, int side) {
  double offset = -HUGE_VAL;
  if (track.points.rules.timeline.type == TimeType::kInteger) return offset;
  for (const int64_t period : {kDayUs, kWeekUs}) {
    offset = std::max(offset, std::min(offset_earlier(track, index, side, period),
                                       offset_earlier(track, index, side, 2 * period)));
  }
  return offset;
}

}  // namespace ainode
