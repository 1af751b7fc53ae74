#include "ainode/forecasting/anomalies/events.h"

#include <algorithm>

namespace ainode {
namespace {

// One deviation is far larger than another if it is this many times as large.
constexpr double kFarLarger = 3;
// This many anomalies in a row are a shift.
constexpr size_t kLastingPoints = 4;

}  // namespace

bool Events::are_within(const Span& span, size_t earlier, size_t later) const {
  const Points& points = track_.points;
  return later - earlier <= span.points &&
         (points.rules.timeline.type == TimeType::kInteger ||
          points.times[later] - points.times[earlier] <= span.length_us);
}

// Trouble often comes and goes for a while. But a blip must not hide an incident that follows it,
// so what is far larger, or is the first to last, is worth another alert.
bool Events::goes_on(size_t index) const {
  constexpr Span kAfterOneAnomaly = {48, 12 * kHourUs};
  constexpr Span kAfterSeveral = {96, 24 * kHourUs};
  if (event_.has_paused && !event_.has_lasted && in_a_row_ == kLastingPoints) return false;
  if (index - event_.last_active <= kBriefLull) return true;
  const double size = std::abs(track_.deviation(index));
  if (size > kFarLarger * event_.largest_deviation) return false;
  const size_t last =
      kFarLarger * size > event_.largest_deviation ? event_.last_large : event_.last_active;
  return are_within(event_.anomalies > 1 ? kAfterSeveral : kAfterOneAnomaly, last, index);
}

// The model's forecasts are off for as long as it still reads an incident of many points, and it
// may expect the same again the next day. So a slight deviation is no news. Nor is a gradual one,
// if the series had such values before the incident, or if it is the forecast that has moved.
bool Events::is_aftermath(size_t index, const Verdict& verdict) const {
  constexpr size_t kManyAnomalies = 12;
  constexpr Span kAftermath = {kLongestLull, 3 * kWeekUs};
  constexpr double kSlightScore = 2.5;
  if (event_.anomalies < kManyAnomalies || !are_within(kAftermath, last_, index)) return false;
  const double size = std::abs(track_.deviation(index));
  const double change = std::abs(verdict.actual - track_.points.values[index - 1]);
  const bool is_slight = std::abs(verdict.score) < kSlightScore;
  // The incident has widened the range, so the same again may have a slight score too.
  if (verdict.kind == Kind::kSpike && 2 * change > size)
    return is_slight && kFarLarger * size < event_.largest_deviation;
  const auto [lowest, highest] =
      std::ranges::minmax(track_.values_before(event_.start, kLongestLull));
  const double level = track_.levels[index];
  return is_slight || (verdict.actual >= lowest && verdict.actual <= highest) ||
         std::abs(verdict.actual - level) < std::abs(verdict.expected - level);
}

// Once the model has got used to a shift, the way back surprises it as much.
bool Events::recovers(size_t index) const {
  constexpr size_t kPointsOfAReturn = 12;
  const double deviation = track_.deviation(index);
  if (!event_.has_lasted || event_.has_recovered || deviation * track_.deviation(event_.start) >= 0)
    return false;
  const double value = track_.points.values[index];
  const double before = track_.levels[event_.start];
  const auto was_away = [&](double earlier) { return (value - earlier) / deviation > 0.5; };
  return std::abs(value - before) < std::abs(track_.expected[index] - before) &&
         std::ranges::any_of(track_.values_before(index, kPointsOfAReturn), was_away);
}

Kind Events::add(size_t index, const Verdict& verdict, size_t run_start) {
  const Kind kind = verdict.kind;
  const double deviation = track_.deviation(index);
  const bool is_near = index - last_ <= kLongestLull;
  is_certain_ = is_certain_ || !is_near;
  const bool has_event = event_.anomalies > 0 && is_near;
  const bool is_next = has_event && index == last_ + 1 && deviation * track_.deviation(last_) > 0;
  in_a_row_ = is_next ? in_a_row_ + 1 : 1;

  bool joins = false;
  if (has_event && kind == Kind::kStuck) {
    // A value that sticks after an event is over is an incident of its own.
    joins = last_ + kBriefLull >= run_start;
  } else if (has_event) {
    const bool is_recovery = recovers(index);
    joins = is_recovery || goes_on(index);
    event_.has_recovered = event_.has_recovered || is_recovery;
    // Aftermath is in the event, but does not keep it open for a real incident to join.
    if (!joins && is_aftermath(index, verdict)) {
      last_ = index;
      return kind;
    }
  }
  event_.has_paused = event_.has_paused || index - last_ > kBriefLull;
  if (!joins) event_ = {.start = index};

  ++event_.anomalies;
  event_.last_active = index;
  event_.largest_deviation = std::max(event_.largest_deviation, std::abs(deviation));
  if (kFarLarger * std::abs(deviation) >= event_.largest_deviation) event_.last_large = index;
  event_.has_lasted = event_.has_lasted || in_a_row_ >= kLastingPoints || kind == Kind::kStuck;
  last_ = index;
  return kind != Kind::kStuck && in_a_row_ >= kLastingPoints ? Kind::kShift : kind;
}

}  // namespace ainode
