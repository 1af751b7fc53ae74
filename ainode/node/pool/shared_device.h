#pragma once

#include <functional>
#include <map>
#include <optional>

#include "ainode/node/pool/pool.h"
#include "ainode/node/scheduler/device_turns.h"

namespace ainode {

// Shares one device among its pools. It keeps the ledger of their memory, and gives the turn to
// compute to one pool at a time. It lives on the event loop.
//
// A split pool needs a turn on all its devices at once. It gathers them in the order of the config,
// and holds each until it has the last, so no two pools can wait for each other.
class SharedDevice {
 public:
  // A pool that is on this device.
  struct Member {
    Pool* pool = nullptr;
    // For a split pool: the device that it must hold before it is due on this one, and whether this
    // is the last that it gathers.
    const SharedDevice* before = nullptr;
    bool is_last = true;
  };
  // Has the pool begin something, or only prepare to, and says whether it had anything.
  using TakeTurn = std::function<bool(Pool&, bool begins)>;

  // The references outlive it. See Pool::Surroundings for `on_change`.
  SharedDevice(const PoolEnvironment& environment, const DeviceOptions& options,
               std::function<void()> on_change)
      : environment_(environment),
        options_(options),
        on_change_(std::move(on_change)),
        memory_(options.memory_bytes) {}

  const DeviceOptions& options() const { return options_; }
  DeviceStatus status() const { return {options_, memory_.held_bytes()}; }
  // What this device can offer a new pool, for a model of that size.
  DeviceOffer memory_offer(int64_t weight_bytes) const;

  MemoryBudget::Hold reserve(int64_t bytes) {
    AINODE_ASSERT(bytes <= memory_.free_bytes());
    return memory_.hold(bytes);
  }
  // Throws an Error if it cannot give a new worker that many bytes now.
  void require_room(int64_t bytes) const;

  bool has_loading_pool() const;
  // Whether a pool that is no helper has work for this device.
  bool is_needed_by_own_pool() const;
  // Whether it is a part that has no pool for `queue` yet, and is not needed by its own pools.
  bool welcomes_helper_for(const ModelQueue& queue) const;

  void add(const Member& member) { members_[member.pool->id()] = member; }
  // Does nothing for a pool that is not on this device.
  void remove(int id);

  // Gives the turn to the pool that is due, if the device is free. Call it on every device, and on
  // those that may have split pools in the order of the config.
  void offer_turn(const TakeTurn& take_turn);

 private:
  // On a GPU: what is free, less what our pools may yet take. Throws if the driver is silent.
  int64_t unclaimed_bytes(bool counts_unstarted) const;
  bool is_held_for(const Pool& pool) const;
  void settle_turn();
  bool give_turn(const Member& member, const TakeTurn& take_turn);

  const PoolEnvironment& environment_;
  const DeviceOptions& options_;
  const std::function<void()> on_change_;
  MemoryBudget memory_;
  DeviceTurns turns_;
  std::optional<int> pool_in_turn_;
  // If that pool is gathering devices: how many turns it has taken before.
  std::optional<int64_t> held_after_turns_;
  Clock::time_point charged_until_;
  std::map<int, Member> members_;
};

}  // namespace ainode
