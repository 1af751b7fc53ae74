#pragma once

#include <map>
#include <vector>

namespace ainode {

// Decides which pool of a device runs next, so that all get equal shares of its time.
class DeviceTurns {
 public:
  // Sorts pools by their claim to the next turn, the strongest first.
  void rank(std::vector<int>& pools) const;
  void begin(int pool);
  // Adds to the time that the pool has used. Call it any number of times during and after a turn.
  void charge(int pool, double seconds) { used_seconds_[pool] += seconds; }
  void forget(int pool) { used_seconds_.erase(pool); }

 private:
  double used_by(int pool) const;

  std::map<int, double> used_seconds_;
  // The time that the last pool to run had used when its turn began. Every pool counts as having
  // used at least this, so that an idle pool cannot save up time.
  double floor_seconds_ = 0;
};

}  // namespace ainode
