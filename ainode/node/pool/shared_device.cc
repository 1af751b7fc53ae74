#include "ainode/node/pool/shared_device.h"

#include <algorithm>

#include "ainode/common/base/log.h"

namespace ainode {

int64_t SharedDevice::unclaimed_bytes(bool counts_unstarted) const {
  int64_t bytes = environment_.free_gpu_bytes(options_);
  for (const auto& [id, member] : members_) {
    if (counts_unstarted || member.pool->has_worker()) bytes -= member.pool->untaken_bytes();
  }
  return bytes;
}

void SharedDevice::require_room(int64_t bytes) const {
  if (!options_.is_gpu()) return;
  if (const int64_t room_bytes = unclaimed_bytes(false); room_bytes < bytes) {
    fail(ErrorCode::kResourceExhausted,
         "its budget is {}, and other programs leave {} of the GPU; see nvidia-smi, or lower the "
         "pool's memory{}",
         format_bytes(bytes), format_bytes(std::max<int64_t>(room_bytes, 0)), kInTheConfig);
  }
}

DeviceOffer SharedDevice::memory_offer(int64_t weight_bytes) const {
  DeviceOffer offer{.is_gpu = options_.is_gpu(),
                    .free_bytes = memory_.free_bytes(),
                    .least_bytes = least_pool_bytes(weight_bytes, options_),
                    .wanted_bytes = default_pool_bytes(weight_bytes, options_)};
  try {
    if (offer.is_gpu) offer.free_bytes = std::min(offer.free_bytes, unclaimed_bytes(true));
  } catch (const Error& error) {
    AINODE_LOG(WARNING) << error.what();
    return {.least_bytes = offer.least_bytes};
  }
  for (const auto& [id, member] : members_) {
    const Pool* pool = member.pool;
    if ((pool->options().on_demand || pool->is_leaving()) && !pool->is_stuck())
      offer.evictable.push_back(pool->as_evictable());
  }
  return offer;
}

bool SharedDevice::has_loading_pool() const {
  return std::ranges::any_of(members_,
                             [](const auto& member) { return member.second.pool->is_loading(); });
}

bool SharedDevice::is_needed_by_own_pool() const {
  return std::ranges::any_of(members_, [](const auto& member) {
    const Pool& pool = *member.second.pool;
    return !pool.options().is_helper && pool.wants_turn();
  });
}

bool SharedDevice::welcomes_helper_for(const ModelQueue& queue) const {
  const auto serves_it = [&](const auto& member) { return &member.second.pool->queue() == &queue; };
  return is_part(options_.name) && std::ranges::none_of(members_, serves_it) &&
         !is_needed_by_own_pool();
}

void SharedDevice::remove(int id) {
  if (pool_in_turn_ == id) pool_in_turn_.reset();
  turns_.forget(id);
  members_.erase(id);
}

bool SharedDevice::is_held_for(const Pool& pool) const {
  const SharedDevice* device = this;
  while (device != nullptr && device->pool_in_turn_ == pool.id() &&
         device->held_after_turns_ == pool.turns_taken()) {
    device = device->members_.at(pool.id()).before;
  }
  return device == nullptr && pool.wants_turn();
}

void SharedDevice::settle_turn() {
  if (pool_in_turn_) {
    turns_.charge(*pool_in_turn_, environment_.seconds_since(charged_until_));
    const Pool& pool = *members_.at(*pool_in_turn_).pool;
    if (!pool.is_in_turn() && !is_held_for(pool)) pool_in_turn_.reset();
  }
  charged_until_ = environment_.now();
}

bool SharedDevice::give_turn(const Member& member, const TakeTurn& take_turn) {
  Pool& pool = *member.pool;
  // A device in the middle is simply held, since the first has seen that there is work.
  if ((member.is_last || member.before == nullptr) && !take_turn(pool, member.is_last)) {
    // The split pool has released its other devices, so wake them.
    if (member.before != nullptr) on_change_();
    return false;
  }
  turns_.begin(pool.id());
  pool_in_turn_ = pool.id();
  held_after_turns_ = member.is_last ? std::nullopt : std::optional(pool.turns_taken());
  if (options_.max_batches_in_flight() > 1) on_change_();
  return true;
}

void SharedDevice::offer_turn(const TakeTurn& take_turn) {
  settle_turn();
  std::vector<int> candidates;
  for (const auto& [id, member] : members_) {
    const Pool& pool = *member.pool;
    if (member.before == nullptr ? pool.wants_turn() : member.before->is_held_for(pool)) {
      candidates.push_back(id);
    }
  }
  turns_.rank(candidates);
  for (const int id : candidates) {
    const Member& member = members_.at(id);
    // A turn goes on, with a second batch in flight, only while no other pool is due.
    if (pool_in_turn_ && (pool_in_turn_ != id || member.pool->options().is_split())) return;
    if (give_turn(member, take_turn)) return;
  }
}

}  // namespace ainode
