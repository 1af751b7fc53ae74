#pragma once

#include <map>
#include <vector>

namespace ainode {

// Pools on one device take turns, and get equal shares of its time.
class DeviceTurns {
 public:
  // Sorts pools by their claim to the next turn, the strongest first.
  void rank(std::vector<int>& pools) const;
  void begin(int pool);
  // Any number of times during and after a turn.
  void charge(int pool, double seconds) { used_seconds_[pool] += seconds; }
  void forget(int pool) { used_seconds_.erase(pool); }

 private:
  double used_by(int pool) const;

  std::map<int, double> used_seconds_;
  // What the last pool to run had used before. An idle pool saves up no time from below it.
  double floor_seconds_ = 0;
};

}  // namespace ainode
