#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "ainode/pool/pool.h"

namespace ainode {

// One device with its pools: their memory, and their turns. It lives on the event loop.
class DevicePools {
 public:
  // The references outlive it. See Pool::Surroundings for `on_change`.
  DevicePools(EventLoop& loop, const PoolsOptions& node, const DeviceOptions& options,
              std::function<void()> on_change);

  const DeviceOptions& options() const { return options_; }
  const std::map<int, std::unique_ptr<Pool>>& pools() const { return pools_; }
  DeviceStatus status() const { return {options_, ledger_.reserved_bytes()}; }
  // For a pool of a model with those weights.
  Site as_site(int64_t weight_bytes) const;

  // The ledger has room for it.
  void add(int id, const PoolOptions& options, ModelQueue& queue);
  void remove(int id);

  // Lets the pool whose turn it is begin something through `take_turn`, which says whether it did.
  void offer_turn(const std::function<bool(Pool&)>& take_turn);

 private:
  // On a GPU: what is free, less what our pools may yet take. Throws if the driver is silent.
  int64_t unclaimed_bytes(bool counts_unstarted) const;
  void require_room(int64_t bytes) const;

  EventLoop& loop_;
  const PoolsOptions& node_;
  const DeviceOptions& options_;
  const std::function<void()> on_change_;
  DeviceLedger ledger_;
  DeviceTurns turns_;
  std::optional<int> pool_in_turn_;
  Clock::time_point charged_until_;
  std::map<int, std::unique_ptr<Pool>> pools_;
};

}  // namespace ainode
