#include "ainode/pool/device_pools.h"

#include <algorithm>

#include "ainode/base/gpu.h"
#include "ainode/base/log.h"

namespace ainode {

int64_t DevicePools::unclaimed_bytes(bool counts_unstarted) const {
  int64_t bytes = gpu_free_bytes(options_.gpu_uuid);
  for (const auto& [id, seat] : seats_) {
    if (counts_unstarted || seat.pool->has_worker()) bytes -= seat.pool->untaken_bytes();
  }
  return bytes;
}

void DevicePools::require_room(int64_t bytes) const {
  if (!options_.is_gpu()) return;
  if (const int64_t room_bytes = unclaimed_bytes(false); room_bytes < bytes) {
    fail(ErrorCode::kResourceExhausted,
         "its budget is {}, and other programs leave {} of the GPU; see nvidia-smi, or lower the "
         "pool's memory{}",
         format_bytes(bytes), format_bytes(std::max<int64_t>(room_bytes, 0)), kInTheConfig);
  }
}

Site DevicePools::as_site(int64_t weight_bytes) const {
  Site site{.is_gpu = options_.is_gpu(),
            .free_bytes = memory_.free_bytes(),
            .least_bytes = least_pool_bytes(weight_bytes, options_),
            .wanted_bytes = default_pool_bytes(weight_bytes, options_)};
  try {
    if (site.is_gpu) site.free_bytes = std::min(site.free_bytes, unclaimed_bytes(true));
  } catch (const Error& error) {
    AINODE_LOG(WARNING) << error.what();
    return {.least_bytes = site.least_bytes};
  }
  for (const auto& [id, seat] : seats_) {
    const Pool* pool = seat.pool;
    if ((pool->options().on_demand || pool->is_leaving()) && !pool->is_stuck())
      site.tenants.push_back(pool->as_tenant());
  }
  return site;
}

bool DevicePools::has_loading_pool() const {
  return std::ranges::any_of(seats_,
                             [](const auto& seat) { return seat.second.pool->is_loading(); });
}

void DevicePools::remove(int id) {
  if (pool_in_turn_ == id) pool_in_turn_.reset();
  turns_.forget(id);
  seats_.erase(id);
}

bool DevicePools::is_held_for(const Pool& pool) const {
  const DevicePools* device = this;
  while (device != nullptr && device->pool_in_turn_ == pool.id() &&
         device->held_after_turns_ == pool.turns_taken()) {
    device = device->seats_.at(pool.id()).before;
  }
  return device == nullptr && pool.wants_turn();
}

void DevicePools::settle_turn() {
  if (pool_in_turn_) {
    turns_.charge(*pool_in_turn_, seconds_since(charged_until_));
    const Pool& pool = *seats_.at(*pool_in_turn_).pool;
    if (!pool.is_in_turn() && !is_held_for(pool)) pool_in_turn_.reset();
  }
  charged_until_ = Clock::now();
}

bool DevicePools::give_turn(const Seat& seat, const TakeTurn& take_turn) {
  Pool& pool = *seat.pool;
  // A device in the middle is simply held, since the first has seen that there is work.
  if ((seat.is_last || seat.before == nullptr) && !take_turn(pool, seat.is_last)) {
    // Those that it held are free again.
    if (seat.before != nullptr) on_change_();
    return false;
  }
  turns_.begin(pool.id());
  pool_in_turn_ = pool.id();
  held_after_turns_ = seat.is_last ? std::nullopt : std::optional(pool.turns_taken());
  if (options_.max_steps_in_flight() > 1) on_change_();
  return true;
}

void DevicePools::offer_turn(const TakeTurn& take_turn) {
  settle_turn();
  std::vector<int> candidates;
  for (const auto& [id, seat] : seats_) {
    const Pool& pool = *seat.pool;
    if (seat.before == nullptr ? pool.wants_turn() : seat.before->is_held_for(pool)) {
      candidates.push_back(id);
    }
  }
  turns_.rank(candidates);
  for (const int id : candidates) {
    const Seat& seat = seats_.at(id);
    // A turn goes on, with a second step in flight, only while no other pool is due.
    if (pool_in_turn_ && (pool_in_turn_ != id || seat.pool->options().is_split())) return;
    if (give_turn(seat, take_turn)) return;
  }
}

}  // namespace ainode
