#include "ainode/series/outliers.h"

#include <algorithm>

#include "ainode/base/gaps.h"

namespace ainode {

std::vector<int64_t> find_outliers(std::span<const double> history, int64_t season) {
  constexpr size_t kFewestToJudge = 20;
  std::vector<double> sorted;
  std::ranges::copy_if(history, std::back_inserter(sorted), is_present);
  if (sorted.size() < kFewestToJudge) return {};
  std::ranges::sort(sorted);
  // The usual range leaves out a fiftieth of the values on each side.
  const size_t trimmed = 1 + sorted.size() / 50;
  const double low = sorted[trimmed];
  const double high = sorted[sorted.size() - 1 - trimmed];
  // Where most values are the lowest one, the others are events, and all that there is to learn.
  if (sorted[sorted.size() / 2] == low) return {};

  const auto is_beyond = [&](int64_t place, double ranges) {
    if (place < 0 || place >= std::ssize(history)) return false;
    return history[place] > high + ranges * (high - low) ||
           history[place] < low - ranges * (high - low);
  };
  std::vector<int64_t> places;
  for (int64_t place = 0; place < std::ssize(history); ++place) {
    const auto has_company = [&](int64_t lag) {
      return is_beyond(place - lag, 0.5) || is_beyond(place + lag, 0.5);
    };
    if (is_beyond(place, 1) && !has_company(1) && !has_company(season)) places.push_back(place);
  }
  // Any more are part of how the series behaves, as bulk orders are.
  constexpr size_t kValuesPerOutlier = 100;
  if (places.size() > 1 + sorted.size() / kValuesPerOutlier) return {};
  return places;
}

}  // namespace ainode
