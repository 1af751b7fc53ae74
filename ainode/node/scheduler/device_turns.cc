#include "ainode/node/scheduler/device_turns.h"

#include <algorithm>

namespace ainode {

double DeviceTurns::used_by(int pool) const {
  const auto found = used_seconds_.find(pool);
  return found == used_seconds_.end() ? floor_seconds_ : std::max(found->second, floor_seconds_);
}

void DeviceTurns::rank(std::vector<int>& pools) const {
  std::ranges::stable_sort(pools, {}, [this](int pool) { return used_by(pool); });
}

void DeviceTurns::begin(int pool) {
  floor_seconds_ = used_by(pool);
  used_seconds_[pool] = floor_seconds_;
}

}  // namespace ainode
