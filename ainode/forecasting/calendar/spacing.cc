#include "ainode/forecasting/calendar/spacing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>

#include "ainode/common/base/vectorised.h"

namespace ainode {

std::vector<int64_t> distances_of(std::span<const int64_t> ascending) {
  std::vector<int64_t> distances(ascending.size() - 1);
  for (size_t i = 0; i < distances.size(); ++i) distances[i] = ascending[i + 1] - ascending[i];
  return distances;
}

// Nearly always true, so it has no early exit, which would keep it from being vectorised.
AINODE_VECTORISED bool are_evenly_spaced(std::span<const int64_t> times, int64_t step) {
  uint64_t differences = 0;
  for (size_t i = 1; i < times.size(); ++i)
    differences |= static_cast<uint64_t>(times[i]) - times[i - 1] - step;
  return differences == 0;
}

Mode mode_of(std::vector<int64_t> numbers) {
  const auto total = static_cast<double>(numbers.size());
  // Most series have a majority, which needs no sort.
  const int64_t middle = numbers[numbers.size() / 2];
  const double share = static_cast<double>(std::ranges::count(numbers, middle)) / total;
  if (share > 0.5) return {middle, share};

  std::ranges::sort(numbers);
  std::span<const int64_t> longest_run;
  for (auto run = numbers.begin(); run != numbers.end();) {
    const auto end = std::upper_bound(run, numbers.end(), *run);
    if (end - run > std::ssize(longest_run)) longest_run = {run, end};
    run = end;
  }
  return {longest_run.front(), static_cast<double>(longest_run.size()) / total};
}

Mode most_common_remainder(std::span<const int64_t> numbers, int64_t period) {
  std::vector<int64_t> remainders(numbers.begin(), numbers.end());
  for (int64_t& number : remainders) number = floor_mod(number, period);
  return mode_of(std::move(remainders));
}

int64_t percentile_of(std::vector<int64_t> numbers, double share) {
  const auto place =
      numbers.begin() + static_cast<int64_t>(share * static_cast<double>(numbers.size() - 1));
  std::ranges::nth_element(numbers, place);
  return *place;
}

Cluster cluster_of(std::span<const int64_t> times, int64_t period) {
  constexpr double kTurn = 2 * std::numbers::pi;
  const auto length = static_cast<double>(period);
  const auto turns_of = [&](int64_t time) {
    return static_cast<double>(floor_mod(time, period)) / length;
  };
  std::complex<double> sum;
  for (const int64_t time : times) sum += std::polar(1.0, kTurn * turns_of(time));
  const double centre = std::arg(sum) / kTurn;
  double squares = 0;
  double lead = 0;
  double close = 0;
  for (const int64_t time : times) {
    const double off = std::remainder(turns_of(time) - centre, 1.0);
    squares += off * off;
    lead = std::max(lead, off);
    close += std::abs(off) < 1.0 / 3 ? 1 : 0;
  }
  const auto count = static_cast<double>(times.size());
  return {centre * length, std::sqrt(squares / count) * length, lead * length, close / count};
}

std::span<const int64_t> round_lengths(TimeType type) {
  static constexpr auto kOfTime =
      std::to_array<int64_t>({kWeekUs, kDayUs, kHourUs, 15 * kMinuteUs, 5 * kMinuteUs, kMinuteUs,
                              5 * kSecondUs, kSecondUs, 100'000, 10'000, 1000, 100, 10, 1});
  // Integers are often seconds, or their thousandths.
  static constexpr auto kOfIntegers = std::to_array<int64_t>(
      {1'000'000'000, 3'600'000, 1'000'000, 86'400, 60'000, 3600, 1000, 100, 60, 10, 5, 1});
  if (type == TimeType::kInteger) return kOfIntegers;
  return std::span(kOfTime).first(type == TimeType::kDate ? 2 : kOfTime.size());
}

int64_t round_to(double value, int64_t length) {
  return std::llround(value / static_cast<double>(length)) * length;
}

}  // namespace ainode
