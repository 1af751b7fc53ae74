#include "ainode/pool/dispatcher.h"

#include <algorithm>

#include "ainode/base/log.h"

namespace ainode {

Dispatcher::Dispatcher(EventLoop& loop, PoolsOptions options)
    : loop_(loop), options_(std::move(options)) {
  for (const DeviceOptions& device : options_.devices) devices_.emplace_back(device);
  for (const PoolOptions& pool : options_.pools) {
    for (int64_t replica = 0; replica < pool.replicas; ++replica) {
      add_pool(pool, device_named(pool.device));
    }
  }
}

void Dispatcher::provide(const LocalModel& model) {
  queues_[model.id].model = model;
  for (const auto& [number, pool] : pools_) {
    if (pool->options().model == model.id) pool->retry();
  }
  dispatch_soon();
}

void Dispatcher::withhold(const std::string& model, const Error& error) {
  // A pool that had the files once may have a worker, which can go on.
  if (queues_[model].model) return;
  for (const auto& [number, pool] : pools_) {
    if (pool->options().model == model) pool->give_up(error.code(), error.what());
  }
}

void Dispatcher::submit(Submission submission) {
  const std::string id = submission.model.id;
  ModelQueue& queue = queues_[id];
  // Whatever stopped a pool may have been put right since the last burst of work.
  for (const auto& [number, pool] : pools_) {
    if (queue.empty() && pool->options().model == id) pool->retry();
  }
  queue.add(std::move(submission));
  dispatch_soon();
}

void Dispatcher::set_paused(JobId job, bool paused) {
  for (auto& [id, queue] : queues_) queue.waiting.set_paused(job, paused);
  dispatch_soon();
}

void Dispatcher::cancel(JobId job) {
  for (const auto& [id, pool] : pools_) pool->cancel_job(job);
  for (auto& [id, queue] : queues_) queue.remove_job(job);
  dispatch_soon();
}

PoolsStatus Dispatcher::status() const {
  PoolsStatus status;
  for (const Device& device : devices_) {
    status.devices.push_back({device.options, device.ledger.reserved_bytes()});
  }
  for (const auto& [id, pool] : pools_) status.pools.push_back(pool->status());
  return status;
}

void Dispatcher::stop() {
  for (Device& device : devices_) device.pool_in_turn.reset();
  while (!pools_.empty()) remove_pool(*pools_.begin()->second);
}

// Later in this round of the loop, so that a pool is never destroyed from inside its own call.
void Dispatcher::dispatch_soon() {
  if (pending_dispatch_) return;
  pending_dispatch_ = loop_.after(0, [this] {
    pending_dispatch_.reset();
    dispatch();
  });
}

void Dispatcher::dispatch() {
  for (Device& device : devices_) end_turn(device);
  for (auto& [id, queue] : queues_) serve_model(id, queue);
  for (Device& device : devices_) start_turn(device);
}

void Dispatcher::end_turn(Device& device) {
  if (!device.pool_in_turn || pools_.at(*device.pool_in_turn)->is_in_turn()) return;
  device.turns.charge(*device.pool_in_turn, seconds_since(device.turn_start));
  device.pool_in_turn.reset();
}

void Dispatcher::start_turn(Device& device) {
  if (device.pool_in_turn) return;
  std::vector<int> candidates;
  for (const auto& [id, pool] : pools_) {
    if (pool->options().device == device.options.name) candidates.push_back(id);
  }
  device.turns.rank(candidates);
  for (const int id : candidates) {
    Pool& pool = *pools_.at(id);
    const WaitingQueue& waiting = queues_.at(pool.options().model).waiting;
    const int64_t waiting_before = waiting.size();
    const bool began = pool.take_turn(!has_larger_sibling(pool));
    // A new head, or an empty queue, may let another pool go on.
    if (waiting.size() != waiting_before) dispatch_soon();
    if (began) {
      device.pool_in_turn = id;
      device.turn_start = Clock::now();
      return;
    }
  }
}

bool Dispatcher::has_larger_sibling(const Pool& pool) const {
  return std::ranges::any_of(pools_, [&](const auto& entry) {
    const Pool& other = *entry.second;
    return other.options().model == pool.options().model && !other.failure() &&
           other.options().memory_bytes > pool.options().memory_bytes;
  });
}

// Sees that the model's requests have a pool, or else fail.
void Dispatcher::serve_model(const std::string& id, ModelQueue& queue) {
  const Pool* failed = nullptr;
  for (const auto& [number, pool] : pools_) {
    if (pool->options().model != id) continue;
    if (!pool->failure()) return;
    failed = pool.get();
  }
  if (failed != nullptr) {
    if (const std::optional<Error>& failure = failed->failure()) queue.fail_all(*failure);
    if (on_demand_.contains(failed->id())) remove_pool(*failed);
  } else if (!queue.empty() && queue.model) {
    place_on_demand(*queue.model, queue);
  }
}

void Dispatcher::place_on_demand(const LocalModel& model, ModelQueue& queue) {
  const int64_t weight_bytes = model.spec->weight_bytes();
  const int64_t least_bytes = least_pool_bytes(weight_bytes);
  const int64_t wanted_bytes = default_pool_bytes(weight_bytes);
  const auto room_on = [&](const Device& device) {
    int64_t bytes = device.ledger.free_bytes();
    for (const Pool* pool : on_demand_pools(device)) bytes += pool->options().memory_bytes;
    return bytes;
  };
  const auto roomiest = std::ranges::max_element(devices_, {}, room_on);
  if (room_on(*roomiest) < least_bytes) {
    queue.fail_all(
        {ErrorCode::kResourceExhausted,
         cat("a pool for ", model.id, " needs ", format_bytes(least_bytes), ", and device ",
             roomiest->options.name, " has ", format_bytes(room_on(*roomiest)),
             " beside its configured pools; raise its ", "memory, or add a [[pool]] for the model,",
             kInTheConfig)});
    return;
  }

  // Idle pools give way only when no device has room as it is.
  Device* device = &*std::ranges::max_element(
      devices_, {}, [](const Device& candidate) { return candidate.ledger.free_bytes(); });
  if (device->ledger.free_bytes() < least_bytes) {
    device = &*roomiest;
    for (const Pool* pool : on_demand_pools(*device)) {
      const bool is_idle = !pool->is_in_turn() && queues_.at(pool->options().model).empty();
      if (is_idle && device->ledger.free_bytes() < wanted_bytes) remove_pool(*pool);
    }
  }
  // Otherwise the requests wait until a busy pool has finished.
  if (device->ledger.free_bytes() >= least_bytes) {
    on_demand_.insert(
        add_pool({.model = model.id,
                  .device = device->options.name,
                  .memory_bytes = std::min(wanted_bytes, device->ledger.free_bytes())},
                 *device));
  }
}

std::vector<Pool*> Dispatcher::on_demand_pools(const Device& device) const {
  std::vector<Pool*> found;
  for (const int id : on_demand_) {
    const std::unique_ptr<Pool>& pool = pools_.at(id);
    if (pool->options().device == device.options.name) found.push_back(pool.get());
  }
  return found;
}

int Dispatcher::add_pool(const PoolOptions& options, Device& device) {
  const int id = next_pool_id_++;
  pools_[id] = std::make_unique<Pool>(
      id, options, device.ledger.reserve(options.memory_bytes),
      Pool::Surroundings{loop_, options_.worker, device.options, queues_[options.model],
                         [this] { dispatch_soon(); }});
  return id;
}

void Dispatcher::remove_pool(const Pool& pool) {
  const int id = pool.id();
  AINODE_LOG(INFO) << pool_tag(pool.options().device, id) << " removed";
  device_named(pool.options().device).turns.forget(id);
  on_demand_.erase(id);
  pools_.erase(id);
  dispatch_soon();
}

Dispatcher::Device& Dispatcher::device_named(const std::string& name) {
  const auto found = std::ranges::find_if(
      devices_, [&](const Device& device) { return device.options.name == name; });
  AINODE_ASSERT(found != devices_.end());
  return *found;
}

}  // namespace ainode
