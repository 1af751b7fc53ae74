#include "ainode/pool/dispatcher.h"

#include <algorithm>

namespace ainode {

Dispatcher::Dispatcher(EventLoop& loop, PoolsOptions options)
    : loop_(loop), options_(std::move(options)) {
  for (const DeviceOptions& device : options_.devices) {
    devices_.emplace_back(loop, options_, device, [this] { dispatch_soon(); });
  }
  for (const PoolOptions& pool : options_.pools) {
    const auto device = std::ranges::find(options_.devices, pool.device, &DeviceOptions::name);
    for (int64_t replica = 0; replica < pool.replicas; ++replica) {
      devices_.at(device - options_.devices.begin())
          .add(next_pool_id_++, pool, queues_[pool.model]);
    }
  }
}

void Dispatcher::provide(const LocalModel& model) {
  queues_[model.id].model = model;
  for (Pool* pool : pools_of(model.id)) pool->retry();
  dispatch_soon();
}

void Dispatcher::withhold(const std::string& model, const Error& error) {
  // A pool that had the files once may have a worker, which can go on.
  if (queues_[model].model) return;
  for (Pool* pool : pools_of(model)) pool->give_up(error.code(), error.what());
}

void Dispatcher::submit(Submission submission) {
  ModelQueue& queue = queues_[submission.model.id];
  // Whatever stopped the pools may have been put right since the last burst of work.
  const std::vector<Pool*> pools = pools_of(submission.model.id);
  if (std::ranges::all_of(pools, [](const Pool* pool) { return pool->failure().has_value(); })) {
    for (Pool* pool : pools) pool->retry();
  }
  queue.add(std::move(submission));
  dispatch_soon();
}

void Dispatcher::set_paused(JobId job, bool paused) {
  for (auto& [id, queue] : queues_) queue.waiting.set_paused(job, paused);
  dispatch_soon();
}

void Dispatcher::cancel(JobId job) {
  for (Pool* pool : all_pools()) pool->cancel_job(job);
  for (auto& [id, queue] : queues_) queue.remove_job(job);
  dispatch_soon();
}

PoolsStatus Dispatcher::status() const {
  PoolsStatus status;
  for (const DevicePools& device : devices_) status.devices.push_back(device.status());
  for (const Pool* pool : all_pools()) status.pools.push_back(pool->status());
  std::ranges::sort(status.pools, {}, &PoolStatus::id);
  return status;
}

void Dispatcher::stop() {
  for (DevicePools& device : devices_) {
    while (!device.pools().empty()) device.remove(device.pools().begin()->first);
  }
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
  relieve_stalled_pools();
  fail_hopeless_requests();
  remove_spent_pools();
  place_pools();
  for (DevicePools& device : devices_) {
    device.offer_turn([this](Pool& pool) { return take_turn(pool); });
  }
}

bool Dispatcher::take_turn(Pool& pool) {
  const bool has_larger_sibling =
      std::ranges::any_of(pools_of(pool.options().model), [&](const Pool* other) {
        return !other->failure() && other->options().memory_bytes > pool.options().memory_bytes;
      });
  const WaitingQueue& waiting = queues_.at(pool.options().model).waiting;
  const int64_t waiting_before = waiting.size();
  const bool began = pool.take_turn(!has_larger_sibling);
  // A new head, or an empty queue, may let another pool go on.
  if (waiting.size() != waiting_before) dispatch_soon();
  return began;
}

void Dispatcher::relieve_stalled_pools() {
  for (Pool* pool : all_pools()) {
    if (!pool->is_overdue()) continue;
    if (std::ranges::any_of(pools_of(pool->options().model), &Pool::is_idle))
      pool->replace_worker();
  }
}

void Dispatcher::fail_hopeless_requests() {
  for (auto& [model, queue] : queues_) {
    std::optional<Error> failure;
    for (const Pool* pool : pools_of(model)) {
      failure = pool->failure();
      if (!failure) break;
    }
    if (failure) queue.fail_all(*failure);
  }
}

void Dispatcher::remove_spent_pools() {
  for (DevicePools& device : devices_) {
    std::vector<int> spent;
    for (const auto& [id, pool] : device.pools()) {
      const bool is_spent = pool->options().on_demand && (pool->failure() || pool->has_left());
      if (is_spent && pool->vacate()) spent.push_back(id);
    }
    for (const int id : spent) device.remove(id);
  }
}

void Dispatcher::place_pools() {
  std::erase_if(unplaced_, [&](const std::string& model) { return queues_.at(model).empty(); });
  for (const auto& [model, queue] : queues_) {
    if (queue.empty() || !pools_of(model).empty()) continue;
    if (std::ranges::count(unplaced_, model) == 0) unplaced_.push_back(model);
  }
  // Strictly in order, or a model that gave way would take its room straight back.
  while (!unplaced_.empty()) {
    ModelQueue& queue = queues_.at(unplaced_.front());
    if (queue.model && !place(*queue.model, queue)) return;
    unplaced_.pop_front();
  }
}

bool Dispatcher::place(const LocalModel& model, ModelQueue& queue) {
  const int64_t weight_bytes = model.spec->weight_bytes();
  std::vector<Site> sites;
  sites.reserve(devices_.size());
  for (const DevicePools& device : devices_) sites.push_back(device.as_site(weight_bytes));
  const std::optional<Placement> placement = place_pool(sites);
  if (!placement) {
    const auto roomiest = std::ranges::max_element(sites, {}, &Site::most_bytes);
    queue.fail_all(
        {ErrorCode::kResourceExhausted,
         cat("a pool for ", model.id, " needs ", format_bytes(roomiest->least_bytes),
             ", and device ", devices_[roomiest - sites.begin()].options().name, " has ",
             format_bytes(std::max<int64_t>(roomiest->most_bytes(), 0)),
             " beside its configured pools", roomiest->is_gpu ? " and other programs" : "",
             "; raise its memory, lower that of its pools, or give the model a smaller [[pool]]",
             kInTheConfig)});
    return true;
  }

  DevicePools& device = devices_[placement->site];
  for (const int id : placement->must_leave) {
    if (device.pools().at(id)->leave()) dispatch_soon();
  }
  if (const std::optional<double> seconds = placement->retry_seconds) {
    placement_retry_ = loop_.after(*seconds, [this] { dispatch_soon(); });
  }
  if (!placement->budget_bytes) return false;
  device.add(next_pool_id_++,
             {.model = model.id,
              .device = device.options().name,
              .memory_bytes = *placement->budget_bytes,
              .on_demand = true},
             queue);
  return true;
}

std::vector<Pool*> Dispatcher::all_pools() const {
  std::vector<Pool*> all;
  for (const DevicePools& device : devices_) {
    for (const auto& [id, pool] : device.pools()) all.push_back(pool.get());
  }
  return all;
}

std::vector<Pool*> Dispatcher::pools_of(const std::string& model) const {
  std::vector<Pool*> found = all_pools();
  std::erase_if(found, [&](const Pool* pool) { return pool->options().model != model; });
  return found;
}

}  // namespace ainode
