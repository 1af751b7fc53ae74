#include "ainode/forecasting/series/counter.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

namespace ainode {
namespace {

// Follows one counter from each reading to the next.
class Counter {
 public:
  explicit Counter(double first) : count_(first) {}

  // A small fall from a high count is a correction, or the answer of a replica that lags. To take
  // it for a restart would make the whole count one step's increase.
  bool has_restarted(double reading) const {
    const bool is_small_fall =
        reading > 0.99 * count_ || (is_leap(reading) && reading > count_ / 2);
    return reading < count_ && !is_small_fall;
  }

  double increase_to(double reading) const {
    if (has_restarted(reading)) return std::max(reading, 0.0);
    // The restart was none, as when failed requests are stored as 0.
    if (reading >= before_restart_ && is_leap(reading - count_)) return reading - before_restart_;
    return std::max(reading - count_, 0.0);
  }

  void move_to(double reading) {
    // After this many low readings in a row, the count has been corrected for good.
    constexpr int kMostLowReadings = 2;
    const bool restarts = has_restarted(reading);
    recent_.at(moves_++ % recent_.size()) = increase_to(reading);
    low_readings_ = reading < count_ && !restarts ? low_readings_ + 1 : 0;
    if (restarts) before_restart_ = count_;
    if (reading > count_) before_restart_ = HUGE_VAL;
    if (low_readings_ == 0 || low_readings_ >= kMostLowReadings) count_ = reading;
  }

 private:
  bool is_leap(double increase) const {
    return increase > 10 * std::max(std::ranges::max(recent_), 1.0);
  }

  // What increases are counted from.
  double count_;
  // The count before the latest restart, until the counter rises again.
  double before_restart_ = HUGE_VAL;
  int low_readings_ = 0;
  // The latest increases.
  std::array<double, 16> recent_{};
  size_t moves_ = 0;
};

}  // namespace

CounterReadings take_increases(std::span<const int64_t> times, std::span<double> values) {
  CounterReadings readings{.counted_from = {times.begin(), times.end()}};
  std::optional<Counter> counter;
  int64_t last_time = 0;
  for (size_t row = 0; row < times.size();) {
    const int64_t time = times[row];
    // The rows of one time ascend, and the last of them counts.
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
