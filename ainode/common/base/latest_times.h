#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace ainode {

// Collects the latest distinct times of a call's input, for JobOptions.latest_times.
class LatestTimes {
 public:
  // Enough to show the step that the rows keep to.
  static constexpr size_t kMost = 64;

  void add(int64_t time) {
    if (times_.size() == kMost && time <= times_.front()) return;
    const auto place = std::ranges::lower_bound(times_, time);
    if (place != times_.end() && *place == time) return;
    times_.insert(place, time);
    if (times_.size() > kMost) times_.erase(times_.begin());
  }

  const std::vector<int64_t>& ascending() const { return times_; }

 private:
  std::vector<int64_t> times_;
};

}  // namespace ainode
