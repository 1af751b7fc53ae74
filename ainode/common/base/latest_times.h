#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace ainode {

// Collects the latest distinct times among all series of a call, for JobOptions.latest_times. They
// tell the node where the whole input ends, which it needs when summing events.
class LatestTimes {
 public:
  // Enough to infer the rows' frequency.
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
