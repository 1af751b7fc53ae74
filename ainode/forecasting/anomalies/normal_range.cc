#include "ainode/forecasting/anomalies/normal_range.h"

#include <algorithm>
#include <numeric>

#include "ainode/forecasting/anomalies/peaks.h"
#include "ainode/forecasting/anomalies/recurrence.h"

namespace ainode {
namespace {

// A shift is the mean of this many deviations, and noise the mean size of this many errors.
constexpr size_t kShiftPoints = 12;
constexpr size_t kNoisePoints = 64;
// Such means are not tested until they have been seen for this many points.
constexpr size_t kFewestForMeans = 192;

// A limit is a margin above the largest peak, or if that is less, another above the peak of `rank`.
// So one earlier incident does not hide the next.
struct Margins {
  double above_largest = 0;
  size_t rank = 1;
  double above_rank = 0;
  // How many widths of Peaks::fence the limit is at least.
  double fence = 0;
};
constexpr Margins kJump = {1.2, 1, 1.5, 4};
constexpr Margins kError = {1.5, 1, 2.0, 4};
constexpr Margins kMeanError = {1.5, 1, 1.8, 3};
constexpr Margins kMeanErrorSize = {1.4, 0, 1.4, 4};
// The mean offset from the level is remembered for longer, and its limit is simply above a peak.
constexpr size_t kFewestOffsets = 512;
constexpr size_t kOffsetRank = 2;
constexpr double kOffsetMargin = 1.05;
// Above the largest peak that is left without the earlier incidents.
constexpr double kMarginBelowIncidents = 2;
// As a share of the distance between the lowest and the highest value.
constexpr double kRangeMargin = 0.1;
// In usual errors. The top of each daily cycle is near the record, where plain noise would break it.
constexpr double kLeastErrorOfARecord = 1.75;

double limit_of(const Peaks& peaks, const Margins& margins) {
  // Where large peaks are frequent, the fence lies far beyond anything that has happened.
  constexpr double kMostRaise = 1.2;
  const double above_largest = margins.above_largest * peaks.at(0);
  const double limit = std::min({above_largest, margins.above_rank * peaks.at(margins.rank),
                                 kMarginBelowIncidents * peaks.largest_below_incidents()});
  return std::max(limit, std::min(peaks.fence(margins.fence), kMostRaise * above_largest));
}

std::vector<double> moving_means(std::span<const double> numbers, size_t width) {
  std::vector<double> means(numbers.size() + 1 - width);
  for (size_t i = 0; i < width; ++i) {
    for (size_t first = 0; first < means.size(); ++first)
      means[first] += numbers[first + i] / static_cast<double>(width);
  }
  return means;
}

// How far each error goes beyond both 0 and the error before it. A forecast from many steps ago
// drifts off, and this is what would be left of its error if it had been made one step ago.
std::vector<double> jumps_of(std::span<const double> errors) {
  std::vector<double> jumps;
  double last = 0;
  for (const double error : errors) {
    jumps.push_back(error - std::clamp(error, std::min(last, 0.0), std::max(last, 0.0)));
    last = error;
  }
  return jumps;
}

std::vector<double> sizes_of(std::vector<double> numbers, double most = HUGE_VAL) {
  for (double& number : numbers) number = std::min(std::abs(number), most);
  return numbers;
}

// What the next number has to be for the mean of it and `earlier` to reach `limit`.
double needed_for_mean(std::span<const double> earlier, double limit, int side) {
  const double sum = std::accumulate(earlier.begin(), earlier.end(), 0.0);
  return std::max(static_cast<double>(earlier.size() + 1) * limit - side * sum, limit / 2);
}

// Whether the series may not have shown a whole day, or a whole season, before the point `end`.
bool is_in_first_cycle(const Points& points, size_t end) {
  constexpr size_t kPointsOfACycle = 100;
  constexpr size_t kIntegerPointsOfACycle = 300;
  if (points.rules.timeline.type == TimeType::kInteger) return end < kIntegerPointsOfACycle;
  return end < kPointsOfACycle || (end < kErrorMemory && points.times[end] - points.times[0] < kDayUs);
}

std::span<const double> last_before(const Track& track, size_t end, size_t count) {
  return std::span(track.points.values).first(end).last(std::min(end, count));
}

}  // namespace

NormalRange::NormalRange(const Track& track, size_t begin, const Criteria& criteria)
    : track_(track),
      criteria_(criteria),
      glitches_(last_before(track, begin, kValueMemory), std::min(begin, kErrorMemory)),
      tolerance_(criteria.tolerance()) {
  // A young series has shown little of what it does.
  constexpr double kYoungPoints = 32;
  if (begin < kErrorMemory) tolerance_ *= 1 + kYoungPoints / static_cast<double>(begin);
  learn_from_errors(begin);
  learn_from_values(begin);
}

template <typename Read>
std::vector<double> NormalRange::without_glitches(size_t begin, size_t end, const Read& read) const {
  const std::span<const double> known = std::span(track_.points.values).first(end);
  std::vector<double> numbers;
  numbers.reserve(end - begin);
  size_t last_good = std::max<size_t>(begin, 1) - 1;
  for (size_t i = begin; i < end; ++i) {
    if (!glitches_.has(known, i) && !track_.points.is_reset(i)) last_good = i;
    if (const double number = read(last_good); is_present(number)) numbers.push_back(number);
  }
  return numbers;
}

void NormalRange::learn_from_errors(size_t end) {
  constexpr size_t kFewestErrors = 4;
  const size_t begin = first_remembered_error(end);
  const std::vector<double> errors =
      without_glitches(begin, end, [&](size_t i) { return track_.error(i); });
  if (errors.size() < kFewestErrors) return;
  const Peaks peaks(errors);
  usual_error_ = peaks.median();
  error_ = limit_of(peaks, kError);
  jump_ = limit_of(Peaks(jumps_of(errors)), kJump);
  if (errors.size() < kFewestForMeans) return;
  mean_error_ = limit_of(Peaks(moving_means(errors, kShiftPoints)), kMeanError);
  mean_error_size_ = limit_of(Peaks(moving_means(sizes_of(errors), kNoisePoints)), kMeanErrorSize);
}

void NormalRange::learn_from_values(size_t end) {
  constexpr size_t kFewestChanges = 4;
  const std::vector<double>& all = track_.points.values;
  const size_t begin = end - std::min(end, kValueMemory);
  const std::vector<double> values = without_glitches(begin, end, [&](size_t i) { return all[i]; });
  const auto [lowest, highest] = std::ranges::minmax(values);
  lowest_ = lowest - kRangeMargin * (highest - lowest);
  highest_ = highest + kRangeMargin * (highest - lowest);

  size_t changes = 0;
  double least = HUGE_VAL;
  double most = 0;
  for (size_t i = 1; i < values.size(); ++i) {
    if (values[i] == values[i - 1]) continue;
    ++changes;
    least = std::min(least, std::abs(values[i] - values[i - 1]));
    most = std::max(most, std::abs(values[i] - values[i - 1]));
  }
  if (is_in_first_cycle(track_.points, end)) gradual_change_ = tolerance_ * most;
  if (changes >= kFewestChanges) resolution_ = least;

  const std::vector<double> offsets =
      without_glitches(begin, end, [&](size_t i) { return all[i] - track_.levels[i]; });
  if (offsets.size() < kFewestOffsets) return;
  const Peaks peaks(moving_means(offsets, kShiftPoints));
  mean_offset_ = kOffsetMargin * peaks.at(kOffsetRank);
}

NormalRange::Reach NormalRange::tested_reach(size_t index, int side) const {
  const double expected = track_.expected(index);
  const auto before = [&](size_t count, const auto& read) {
    return without_glitches(index - std::min(index, count), index, read);
  };
  const auto offset_at = [&](size_t i) { return track_.points.values[i] - track_.levels[i]; };
  const double to_edge = side * ((side > 0 ? highest_ : lowest_) - expected);
  Reach reach{.spike = std::max(to_edge, kLeastErrorOfARecord * usual_error_),
              .shift = side * (track_.levels[index] - expected) +
                       needed_for_mean(before(kShiftPoints - 1, offset_at), mean_offset_, side)};
  if (is_present(track_.forecasts[index])) {
    const auto error_at = [&](size_t i) { return track_.error(i); };
    reach.spike = std::min({reach.spike, error_, jump_ + std::fmax(side * error_at(index - 1), 0)});
    reach.shift = std::min(reach.shift,
                           needed_for_mean(before(kShiftPoints - 1, error_at), mean_error_, side));
    // Noise is many large errors. A few huge ones would leave the mean high long after them.
    const std::vector<double> sizes = sizes_of(before(kNoisePoints - 1, error_at), 2 * usual_error_);
    reach.noise = needed_for_mean(sizes, mean_error_size_, 1);
  }
  return reach;
}

// What no test may flag, at any sensitivity.
double NormalRange::least_reach(size_t index, int side) const {
  constexpr double kShareOfAConstant = 0.01;
  const double expected = track_.expected(index);
  const double level = track_.levels[index];
  double reach = std::max(criteria_.min_deviation, 1.5 * resolution_);
  // A series that is nearly always the same has no scale but its size. Nor is it odd for such a
  // series to keep its value, whatever a model expects.
  if (glitches_.usual_change() == 0)
    reach = std::max({reach, kShareOfAConstant * std::abs(level), 2 * side * (level - expected)});
  // A new series' first morning is no incident, though nothing like it has been seen.
  if (constexpr size_t kCalmPoints = 16; gradual_change_ > 0) {
    const std::span<const double> latest = last_before(track_, index, kCalmPoints);
    const auto is_sudden = [&](double from, double to) { return std::abs(to - from) > gradual_change_; };
    const bool has_left = is_sudden(latest.front(), latest.back()) && std::ranges::adjacent_find(latest, is_sudden) != latest.end();
    if (!has_left) reach = std::max(reach, side * (latest.back() - expected) + gradual_change_);
  }
  constexpr double kClearlyMore = 2.5;
  constexpr double kRecurrenceMargin = 1.25;
  const double recurring = side * (level - expected) + recurring_offset(track_, index, side);
  if (recurring > kClearlyMore * usual_error_) reach = std::max(reach, kRecurrenceMargin * recurring);
  return reach;
}

NormalRange::Reach NormalRange::reach(size_t index, int side) const {
  // A counter loses what it counted just before a reset.
  if (!criteria_.watches(side) || (side < 0 && track_.points.is_reset(index))) return {};
  Reach reach = tested_reach(index, side);
  const double least = least_reach(index, side);
  // A point that the model foresaw is normal, even on a trend or right after an incident.
  for (double* each : {&reach.spike, &reach.shift, &reach.noise})
    *each = std::max(tolerance_ * std::max(*each, usual_error_), least);
  return reach;
}

void NormalRange::judge(size_t index, Verdict& verdict) const {
  const Reach above = reach(index, 1);
  const Reach below = reach(index, -1);
  verdict.expected = track_.expected(index);
  if (const double upper = verdict.expected + above.least(); std::isfinite(upper)) verdict.upper = upper;
  if (const double lower = verdict.expected - below.least(); std::isfinite(lower)) verdict.lower = lower;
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
