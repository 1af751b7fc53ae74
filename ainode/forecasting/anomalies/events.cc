#include "ainode/forecasting/anomalies/events.h"

#include <algorithm>

namespace ainode {
namespace {

// An event goes on over a lull that is within both of these.
struct Lull {
  size_t points = 0;
  int64_t length_us = 0;
};
constexpr Lull kAfterOneAnomaly = {48, 12 * kHourUs};
constexpr Lull kAfterSeveral = {96, 24 * kHourUs};
// After a lull, a deviation this many times the event's largest is worth another alert.
constexpr double kEscalation = 3;
// This many anomalies in a row are a shift.
constexpr size_t kLastingPoints = 4;

}  // namespace

bool Events::goes_on(size_t index) const {
  if (index - last_ <= kBriefLull) return true;
  const Points& points = track_.points;
  const Lull& lull = event_.anomalies > 1 ? kAfterSeveral : kAfterOneAnomaly;
  return index - last_ <= lull.points &&
         (points.rules.timeline.type == TimeType::kInteger ||
          points.times[index] - points.times[last_] <= lull.length_us) &&
         std::abs(track_.deviation(index)) <= kEscalation * event_.largest_deviation;
}

// Once the model has got used to a shift, the way back surprises it as much.
bool Events::recovers(size_t index) const {
  if (!event_.has_lasted || event_.has_recovered) return false;
  const double before = track_.levels[event_.start];
  return track_.deviation(index) * track_.deviation(event_.start) < 0 &&
         std::abs(track_.points.values[index] - before) < std::abs(track_.expected(index) - before);
}

Kind Events::add(size_t index, Kind kind, size_t run_start) {
  const bool is_near = index - last_ <= kLongestLull;
  is_certain_ = is_certain_ || !is_near;
  const bool has_event = event_.anomalies > 0 && is_near;
  const bool is_recovery = has_event && kind != Kind::kStuck && recovers(index);
  // A value that sticks after an event is over is an incident of its own.
  const bool joins = has_event && (kind == Kind::kStuck ? last_ + kBriefLull >= run_start
                                                        : is_recovery || goes_on(index));
  const bool is_next = has_event && index == last_ + 1 && track_.deviation(index) * track_.deviation(last_) > 0;
  in_a_row_ = is_next ? in_a_row_ + 1 : 1;
  if (!joins) event_ = {.start = index};
  ++event_.anomalies;
  event_.largest_deviation = std::max(event_.largest_deviation, std::abs(track_.deviation(index)));
  event_.has_lasted = event_.has_lasted || in_a_row_ >= kLastingPoints || kind == Kind::kStuck;
  event_.has_recovered = event_.has_recovered || is_recovery;
  last_ = index;
  return kind != Kind::kStuck && in_a_row_ >= kLastingPoints ? Kind::kShift : kind;
}

}  // namespace ainode
