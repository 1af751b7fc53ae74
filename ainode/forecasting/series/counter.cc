#include "ainode/forecasting/series/counter.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

namespace ainode {
namespace {

// Follows one counter from each reading to the next.
class Counter {
 public:
  explicit Counter(double first) : last_(first), before_last_(first) {}

  // A small fall from a high count is a correction, or the answer of a replica that lags. To take
  // it for a restart would make the whole count one step's increase.
  bool has_restarted(double reading) const {
    return reading < last_ && !(is_leap(reading) && reading > last_ / 2);
  }

  double increase_to(double reading) const {
    if (has_restarted(reading)) return std::max(reading, 0.0);
    // The last reading was wrong, as when a failed request is stored as 0.
    if (last_ < before_last_ && reading >= before_last_ && is_leap(reading - last_))
      return reading - before_last_;
    return std::max(reading - last_, 0.0);
  }

  void move_to(double reading) {
    recent_.at(count_++ % recent_.size()) = increase_to(reading);
    before_last_ = std::exchange(last_, reading);
  }

 private:
  bool is_leap(double increase) const { return increase > 10 * std::ranges::max(recent_); }

  double last_;
  double before_last_;
  // The latest increases.
  std::array<double, 16> recent_{};
  size_t count_ = 0;
};

}  // namespace

CounterReadings take_increases(std::span<const int64_t> times, std::span<double> values) {
  CounterReadings readings{.counted_from = {times.begin(), times.end()}};
  std::optional<Counter> counter;
  int64_t last_time = 0;
  for (size_t row = 0; row < times.size();) {
    const int64_t time = times[row];
    double highest = NAN;
    for (; row < times.size() && times[row] == time; ++row) {
      if (!std::isfinite(values[row])) continue;
      highest = values[row];
      values[row] = counter ? counter->increase_to(highest) : NAN;
      if (counter) readings.counted_from[row] = last_time;
    }
    if (std::isnan(highest)) continue;
    if (counter) {
      if (counter->has_restarted(highest)) readings.reset_times.push_back(time);
      counter->move_to(highest);
    } else {
      counter.emplace(highest);
    }
    last_time = time;
  }
  return readings;
}

double increase_within(double length, double increase, double elapsed) {
  return std::abs(elapsed - length) < length / 4 ? increase : increase / elapsed * length;
}

}  // namespace ainode
