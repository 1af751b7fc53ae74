#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

namespace ainode {

// A device's memory budget, and what pools have reserved of it.
class DeviceLedger {
 public:
  struct Release {
    int64_t bytes;
    void operator()(DeviceLedger* ledger) const { ledger->reserved_bytes_ -= bytes; }
  };
  // Gives its bytes back when it goes. The ledger outlives it.
  using Reservation = std::unique_ptr<DeviceLedger, Release>;

  explicit DeviceLedger(int64_t budget_bytes) : budget_bytes_(budget_bytes) {}
  DeviceLedger(const DeviceLedger&) = delete;
  DeviceLedger& operator=(const DeviceLedger&) = delete;

  // Null if there is no room.
  Reservation reserve(int64_t bytes);

  int64_t budget_bytes() const { return budget_bytes_; }
  int64_t reserved_bytes() const { return reserved_bytes_; }
  int64_t free_bytes() const { return budget_bytes_ - reserved_bytes_; }

 private:
  int64_t budget_bytes_;
  int64_t reserved_bytes_ = 0;
};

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
