#include "ainode/forecasting/anomalies/past_limits.h"

#include <algorithm>
#include <optional>

#include "ainode/forecasting/anomalies/peaks.h"

namespace ainode {
namespace {

// A limit is a margin above the largest peak, or if that is less, a wider one above the second
// largest. So one earlier incident does not hide the next.
struct Margins {
  double above_largest = 0;
  double above_second = 0;
};
constexpr Margins kJumpMargins = {1.2, 1.5};
constexpr Margins kErrorMargins = {1.5, 2};
constexpr Margins kMeanErrorMargins = {1.1, 2};

double limit_of(const Peaks& peaks, const Margins& margins) {
  constexpr double kMarginBelowIncidents = 2;
  constexpr double kFenceWidths = 4;
  // Where large peaks are frequent, the fence lies far beyond anything that has happened.
  constexpr double kMostRaise = 1.2;
  const double above_largest = margins.above_largest * peaks.at(0);
  const double limit = std::min({above_largest, margins.above_second * peaks.at(1),
                                 kMarginBelowIncidents * peaks.largest_below_incidents()});
  return std::max(limit, std::min(peaks.fence(kFenceWidths), kMostRaise * above_largest));
}

// Each is summed afresh, since a running sum would keep the rounding error of one huge number.
std::vector<double> moving_means(std::span<const double> numbers, size_t width) {
  std::vector<double> means(numbers.size() + 1 - width);
  const double weight = 1 / static_cast<double>(width);
  for (size_t first = 0; first < means.size(); ++first) {
    for (const double number : numbers.subspan(first, width)) means[first] += weight * number;
  }
  return means;
}

std::vector<double> sizes_of(std::span<const double> numbers) {
  std::vector<double> sizes(numbers.size());
  std::ranges::transform(numbers, sizes.begin(), [](double number) { return std::abs(number); });
  return sizes;
}

// A forecast from many steps ago drifts off. A jump is about what would be left of its error if it
// had been made one step ago.
std::vector<double> jumps_of(std::span<const double> errors) {
  std::vector<double> jumps;
  jumps.reserve(errors.size());
  double last = 0;
  for (const double error : errors) {
    jumps.push_back(error - std::clamp(error, std::min(last, 0.0), std::max(last, 0.0)));
    last = error;
  }
  return jumps;
}

}  // namespace

PastLimits::PastLimits(const Track& track, size_t end, std::span<const double> guesses)
    : track_(track),
      guesses_(guesses),
      glitches_(track.values_before(end, kValueMemory), std::min(end, kErrorMemory)) {
  learn_from_values(
      read_before(end, kValueMemory, [&](size_t i) { return track.points.values[i]; }), end);
  const std::vector<double> offsets = offsets_before(end, kValueMemory);
  learn_from_errors(errors_before(end, end - first_remembered_error(end)), offsets);
  learn_from_offsets(offsets);
}

template <typename Read>
std::vector<double> PastLimits::read_before(size_t end, size_t count, const Read& read) const {
  const std::span<const double> known = std::span(track_.points.values).first(end);
  const size_t begin = end - std::min(end, count);
  std::vector<double> numbers;
  numbers.reserve(end - begin);
  std::optional<size_t> last_good;
  for (size_t i = begin; i < end; ++i) {
    if (!glitches_.has(known, i) && !track_.points.is_reset(i)) last_good = i;
    if (last_good && is_present(read(*last_good))) numbers.push_back(read(*last_good));
  }
  return numbers;
}

std::vector<double> PastLimits::errors_before(size_t end, size_t count) const {
  return read_before(end, count, [&](size_t i) { return track_.points.values[i] - guesses_[i]; });
}

std::vector<double> PastLimits::offsets_before(size_t end, size_t count) const {
  return read_before(end, count,
                     [&](size_t i) { return track_.points.values[i] - track_.levels[i]; });
}

void PastLimits::learn_from_values(std::span<const double> values, size_t end) {
  // As a share of the distance between the lowest and the highest value.
  constexpr double kRangeMargin = 0.05;
  // Two spikes on a constant make four changes, which say nothing of its resolution.
  constexpr size_t kFewestChanges = 4;
  constexpr size_t kMostRareChanges = 16;
  if (values.empty()) return;
  const auto [least, most] = std::ranges::minmax(values);
  lowest = least - kRangeMargin * (most - least);
  highest = most + kRangeMargin * (most - least);

  size_t changes = 0;
  double smallest_change = HUGE_VAL;
  for (size_t i = 1; i < values.size(); ++i) {
    const double change = std::abs(values[i] - values[i - 1]);
    if (change == 0) continue;
    ++changes;
    smallest_change = std::min(smallest_change, change);
    largest_change = std::max(largest_change, change);
  }
  if (changes >= kFewestChanges) resolution = smallest_change;
  hardly_changes = is_nearly_constant() && changes <= kMostRareChanges &&
                   10 * std::ranges::count(values, track_.levels[end]) >= 9 * std::ssize(values);
}

void PastLimits::learn_from_errors(std::span<const double> errors,
                                   std::span<const double> offsets) {
  constexpr size_t kFewestErrors = 4;
  constexpr size_t kFewestForMeans = 192;
  if (errors.size() < kFewestErrors) return;
  const Peaks peaks(errors);
  usual_error = peaks.median();
  error = limit_of(peaks, kErrorMargins);
  const Peaks jumps(jumps_of(errors));
  jump = limit_of(jumps, kJumpMargins);
  if (errors.size() < kFewestForMeans) return;
  mean_error_size = limit_of(Peaks(moving_means(sizes_of(errors), kShortMean)), kMeanErrorMargins);

  // Offsets are remembered for longer than errors. They stand in for the older errors, scaled by
  // how much better than the level the model has been lately.
  const std::vector<double> level_jumps = jumps_of(offsets);
  const double recent =
      Peaks(std::span(level_jumps).last(std::min(offsets.size(), errors.size()))).median();
  if (recent > 0 && offsets.size() > kErrorMemory)
    jump = std::max(jump, std::min(jumps.median() / recent, 1.0) * Peaks(level_jumps).at(1));
}

void PastLimits::learn_from_offsets(std::span<const double> offsets) {
  constexpr size_t kFewestOffsets = 512;
  // An incident often makes two peaks.
  constexpr size_t kShortRank = 2;
  constexpr double kShortMargin = 1.05;
  constexpr double kLongMargin = 1.2;
  if (offsets.size() < kFewestOffsets) return;
  mean_offset = kShortMargin * Peaks(moving_means(offsets, kShortMean)).at(kShortRank);
  mean_offset_size = kLongMargin * std::ranges::max(moving_means(sizes_of(offsets), kLongMean));
}

}  // namespace ainode
