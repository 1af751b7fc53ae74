#include "ainode/pool/device_pools.h"

#include <algorithm>

#include "ainode/base/gpu.h"
#include "ainode/base/log.h"

namespace ainode {

DevicePools::DevicePools(EventLoop& loop, const PoolsOptions& node, const DeviceOptions& options,
                         std::function<void()> on_change)
    : loop_(loop),
      node_(node),
      options_(options),
      on_change_(std::move(on_change)),
      ledger_(options.memory_bytes) {}

int64_t DevicePools::unclaimed_bytes(bool counts_unstarted) const {
  int64_t bytes = gpu_free_bytes(options_.gpu_uuid);
  for (const auto& [id, pool] : pools_) {
    if (counts_unstarted || pool->has_worker()) bytes -= pool->untaken_bytes();
  }
  return bytes;
}

void DevicePools::require_room(int64_t bytes) const {
  if (!options_.is_gpu()) return;
  if (const int64_t room_bytes = unclaimed_bytes(false); room_bytes < bytes) {
    fail(ErrorCode::kResourceExhausted, "its budget is ", format_bytes(bytes),
         ", and other programs leave ", format_bytes(std::max<int64_t>(room_bytes, 0)),
         " of the GPU; see nvidia-smi, or lower the pool's memory", kInTheConfig);
  }
}

Site DevicePools::as_site(int64_t weight_bytes) const {
  Site site{.is_gpu = options_.is_gpu(),
            .free_bytes = ledger_.free_bytes(),
            .least_bytes = least_pool_bytes(weight_bytes, options_),
            .wanted_bytes = default_pool_bytes(weight_bytes, options_)};
  try {
    if (site.is_gpu) site.free_bytes = std::min(site.free_bytes, unclaimed_bytes(true));
  } catch (const Error& error) {
    AINODE_LOG(WARNING) << error.what();
    return {.least_bytes = site.least_bytes};
  }
  for (const auto& [id, pool] : pools_) {
    if ((pool->options().on_demand || pool->is_leaving()) && !pool->is_stuck())
      site.tenants.push_back(pool->as_tenant());
  }
  return site;
}

void DevicePools::add(int id, const PoolOptions& options, ModelQueue& queue) {
  pools_[id] = std::make_unique<Pool>(
      id, options, ledger_.reserve(options.memory_bytes),
      Pool::Surroundings{loop_, node_, options_, queue,
                         [this](int64_t bytes) { require_room(bytes); }, on_change_});
}

void DevicePools::remove(int id) {
  AINODE_LOG(INFO) << pool_tag(options_.name, id) << " removed";
  if (pool_in_turn_ == id) pool_in_turn_.reset();
  turns_.forget(id);
  pools_.erase(id);
  on_change_();
}

void DevicePools::offer_turn(const std::function<bool(Pool&)>& take_turn) {
  if (pool_in_turn_) {
    turns_.charge(*pool_in_turn_, seconds_since(charged_until_));
    if (!pools_.at(*pool_in_turn_)->is_in_turn()) pool_in_turn_.reset();
  }
  charged_until_ = Clock::now();
  std::vector<int> candidates;
  for (const auto& [id, pool] : pools_) {
    if (pool->wants_turn()) candidates.push_back(id);
  }
  turns_.rank(candidates);
  for (const int id : candidates) {
    // A turn goes on, with a second step in flight, only while no other pool is due.
    if (pool_in_turn_ && pool_in_turn_ != id) return;
    if (!take_turn(*pools_.at(id))) continue;
    turns_.begin(id);
    pool_in_turn_ = id;
    if (options_.max_steps_in_flight() > 1) on_change_();
    return;
  }
}

}  // namespace ainode
