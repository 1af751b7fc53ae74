#include "ainode/forecasting/series/outliers.h"

#include <algorithm>
#include <functional>

#include "ainode/common/base/gaps.h"

namespace ainode {

std::vector<int64_t> find_outliers(std::span<const double> history, int64_t season) {
  constexpr size_t kFewestToJudge = 20;
  std::vector<double> values = present_values(history);
  if (values.size() < kFewestToJudge) return {};
  // The usual range leaves out a fiftieth of the values on each side.
  const int64_t trimmed = 1 + std::ssize(values) / 50;
  const auto first_usual_by = [&](auto order) {
    std::ranges::partial_sort(values, values.begin() + trimmed + 1, order);
    return values[trimmed];
  };
  const double low = first_usual_by(std::less());
  const double high = first_usual_by(std::greater());
  // Where most values are the lowest one, the others are events, and all that there is to learn.
  const auto is_low = [&](double value) { return value <= low; };
  if (2 * std::ranges::count_if(values, is_low) > std::ssize(values)) return {};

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
  if (places.size() > 1 + values.size() / kValuesPerOutlier) return {};
  return places;
}

}  // namespace ainode
