#include "ainode/forecasting/anomalies/normal_range.h"

#include <algorithm>
#include <numeric>

#include "ainode/forecasting/anomalies/peaks.h"
#include "ainode/forecasting/anomalies/recurrence.h"

namespace ainode {
namespace {

// What the next number has to be for the mean of it and `count` earlier ones to reach `limit`.
// However large their `sum` is, the number has to add something of its own.
double needed_for_mean(double limit, double sum, size_t count) {
  return std::max(static_cast<double>(count + 1) * limit - sum, limit / 2);
}

double sum_of(std::span<const double> numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0);
}

double sum_of_sizes(std::span<const double> numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0,
                         [](double sum, double number) { return sum + std::abs(number); });
}

// Whether the series may not have shown a whole day, or a whole season, before the point `end`.
bool is_in_first_cycle(const Points& points, size_t end) {
  constexpr size_t kPointsOfACycle = 100;
  constexpr size_t kIntegerPointsOfACycle = 300;
  if (points.rules.timeline.type == TimeType::kInteger) return end < kIntegerPointsOfACycle;
  return end < kPointsOfACycle ||
         (end < kErrorMemory && points.times[end] - points.times[0] < kDayUs);
}

// Whether the series has had as long to move since the last point as in the eight before that.
bool follows_a_gap(const Points& points, size_t index) {
  return points.times[index] - points.times[index - 1] >
         points.times[index - 1] - points.times[index - 9];
}

}  // namespace

NormalRange::NormalRange(const Track& track, size_t begin, std::span<const double> guesses,
                         const Criteria& criteria)
    : track_(track),
      criteria_(criteria),
      begin_(begin),
      guesses_(guesses),
      limits_(track, begin, guesses),
      tolerance_(criteria.tolerance()),
      is_in_first_cycle_(is_in_first_cycle(track.points, begin)) {
  // A young series has shown little of what it does.
  constexpr double kYoungPoints = 32;
  if (begin < kErrorMemory) tolerance_ *= 1 + kYoungPoints / static_cast<double>(begin);
  if (criteria.direction == Direction::kBoth) return;
  const std::span<const double> recent = track.values_before(begin, kErrorMemory);
  std::vector<double> values(recent.begin(), recent.end());
  const double high = nth_largest(values, values.size() / 4);
  const double low = nth_largest(values, values.size() * 3 / 4);
  low_fence_ = low - 1.5 * (high - low);
  high_fence_ = high + 1.5 * (high - low);
}

NormalRange::Reach NormalRange::tested_reach(size_t index, int side, const Latest& latest) const {
  // In usual errors. The top of each daily cycle is near the record, which plain noise would break.
  constexpr double kLeastErrorOfARecord = 1.75;
  const double expected = track_.expected[index];
  const double to_level = side * (track_.levels[index] - expected);
  const double to_record = side * ((side > 0 ? limits_.highest : limits_.lowest) - expected);
  const std::span<const double> offsets = latest.short_offsets;
  Reach reach{.spike = std::max(to_record, kLeastErrorOfARecord * limits_.usual_error),
              .shift = to_level + needed_for_mean(limits_.mean_offset, side * sum_of(offsets),
                                                  offsets.size())};
  // Large deviations are a shift if they are mostly on this side, and otherwise noise.
  const auto test_sizes = [&](std::span<const double> earlier, double limit, double to_zero) {
    const double sum = sum_of_sizes(earlier);
    double& own = side * sum_of(earlier) > sum / 2 ? reach.shift : reach.noise;
    own = std::min(own, to_zero + needed_for_mean(limit, sum, earlier.size()));
  };
  test_sizes(latest.long_offsets, limits_.mean_offset_size, to_level);
  if (latest.errors) test_sizes(*latest.errors, limits_.mean_error_size, 0);
  reach.spike = std::min(reach.spike, limits_.error);
  const double last_error = track_.points.values[index - 1] - guesses_[index - 1];
  if (!follows_a_gap(track_.points, index))
    reach.spike = std::min(reach.spike, limits_.jump + std::fmax(side * last_error, 0));
  return reach;
}

// A new series' first morning is no incident, though nothing like it has been seen. So until the
// series has shown a cycle, only a sudden change is an anomaly, with the points that stay there.
double NormalRange::gradual_reach(size_t index, int side) const {
  constexpr size_t kPointsAfterAChange = 16;
  if (!is_in_first_cycle_ || limits_.is_nearly_constant()) return 0;
  const double gradual = tolerance_ * limits_.largest_change;
  const auto is_sudden = [&](double from, double to) { return std::abs(to - from) > gradual; };
  const std::span<const double> latest = track_.values_before(index, kPointsAfterAChange);
  if (is_sudden(latest.front(), latest.back()) &&
      std::ranges::adjacent_find(latest, is_sudden) != latest.end())
    return 0;
  return side * (latest.back() - track_.expected[index]) + gradual;
}

double NormalRange::recurring_reach(size_t index, int side) const {
  // In usual errors. Less than this may well have come twice by chance.
  constexpr double kLeastRecurrence = 1.5;
  constexpr double kMargin = 1.25;
  constexpr double kErrorMargin = 1.75;
  const bool follows_profile = guesses_.data() == track_.profiles.data();
  const double by_error =
      follows_profile
          ? kErrorMargin * recurring_error(track_, index, first_remembered_error(begin_))
          : 0;
  const double recurring = side * (track_.levels[index] - guesses_[index]) +
                           recurring_offset(track_, index, side, /*is_punctual=*/follows_profile);
  if (recurring <= kLeastRecurrence * limits_.usual_error) return by_error;
  return std::max({by_error, kMargin * recurring, recurring + limits_.usual_error});
}

// The errors of a nightly job are allowed, and must not make the points after it suspect either.
bool NormalRange::follows_a_recurrence(size_t index) const {
  double total = 0;
  double allowed = 0;
  for (size_t i = index - (kShortMean - 1); i < index; ++i) {
    const double error = track_.points.values[i] - guesses_[i];
    if (!is_present(error)) continue;
    total += std::abs(error);
    if (std::abs(error) > limits_.mean_error_size &&
        std::abs(error) <= recurring_reach(i, error > 0 ? 1 : -1))
      allowed += std::abs(error);
  }
  return allowed > total / 2;
}

// An incident on the side that is not watched has no event, which the way back could join.
double NormalRange::recovery_reach(size_t index, int side) const {
  constexpr size_t kRecentPoints = 128;
  constexpr int64_t kFewestAway = 8;
  if (criteria_.direction == Direction::kBoth) return 0;
  const auto is_away = [&](double value) {
    return side > 0 ? value < low_fence_ : value > high_fence_;
  };
  if (std::ranges::count_if(track_.values_before(index, kRecentPoints), is_away) < kFewestAway)
    return 0;
  return side * ((side > 0 ? high_fence_ : low_fence_) - track_.expected[index]);
}

double NormalRange::least_reach(size_t index, int side) const {
  constexpr double kShareOfAConstant = 0.01;
  const double reach =
      std::max({criteria_.min_deviation, 1.5 * limits_.resolution, gradual_reach(index, side),
                recurring_reach(index, side), recovery_reach(index, side)});
  if (!limits_.is_nearly_constant()) return reach;
  // Such a series has no scale but its size. Nor is it odd for it to keep its value, whatever a
  // model expects.
  const double level = track_.levels[index];
  return std::max(
      {reach, kShareOfAConstant * std::abs(level), 2 * side * (level - track_.expected[index])});
}

NormalRange::Reach NormalRange::reach(size_t index, int side, const Latest& latest) const {
  // A counter loses what it counted just before a reset.
  if (!criteria_.watches(side) || (side < 0 && track_.points.is_reset(index))) return {};
  Reach reach = tested_reach(index, side, latest);
  const double least = least_reach(index, side);
  // A point that the model foresaw is normal, even on a trend or right after an incident.
  for (double* each : {&reach.spike, &reach.shift, &reach.noise})
    *each = std::max(tolerance_ * std::max(*each, limits_.usual_error), least);
  // Earlier outages of a health check make its whole swing normal, but not for several points.
  if (limits_.hardly_changes && limits_.resolution > 0) {
    const double level = track_.levels[index];
    const auto is_away = [&](double value) { return side * (value - level) > 0; };
    const double to_halfway = side * (level - track_.expected[index]) + limits_.resolution / 2;
    if (std::ranges::all_of(track_.values_before(index, 2), is_away) && to_halfway > 0) {
      reach.shift =
          std::min(reach.shift,
                   std::max({to_halfway, criteria_.min_deviation, recurring_reach(index, side)}));
    }
  }
  return reach;
}

void NormalRange::judge(size_t index, Verdict& verdict) const {
  Latest latest{limits_.offsets_before(index, kShortMean - 1),
                limits_.offsets_before(index, kLongMean - 1)};
  if (!follows_a_recurrence(index)) latest.errors = limits_.errors_before(index, kShortMean - 1);
  const Reach above = reach(index, 1, latest);
  const Reach below = reach(index, -1, latest);
  verdict.expected = track_.expected[index];
  if (const double upper = verdict.expected + above.least(); std::isfinite(upper))
    verdict.upper = upper;
  if (const double lower = verdict.expected - below.least(); std::isfinite(lower))
    verdict.lower = lower;
  const double deviation = track_.deviation(index);
  const Reach& own = deviation > 0 ? above : below;
  const bool is_watched = is_present(deviation > 0 ? verdict.upper : verdict.lower);
  verdict.score = deviation == 0 || !is_watched
                      ? 0
                      : std::clamp(deviation / own.least(), -kHighestScore, kHighestScore);
  if (std::abs(verdict.score) <= 1) return;
  verdict.kind = std::abs(deviation) > own.shift ? Kind::kShift : Kind::kNoisy;
  if (std::abs(deviation) > own.spike) verdict.kind = Kind::kSpike;
}

}  // namespace ainode
