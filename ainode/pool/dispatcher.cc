#include "ainode/pool/dispatcher.h"

#include <algorithm>

namespace ainode {
namespace {

bool fail_load(Dispatcher::Load& load, const Error& error) {
  load.ready.set_exception(std::make_exception_ptr(error));
  return true;
}

Error unloaded() { return {ErrorCode::kCancelled, "the model was unloaded as it started"}; }

}  // namespace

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

bool Dispatcher::adopt(const LocalModel& model) {
  ModelQueue& queue = queues_[model.id];
  if (queue.model && queue.model->revision != model.revision) {
    if (!queue.empty()) return false;
    for (Pool* pool : pools_of(model.id)) pool->leave();
  }
  queue.model = model;
  return true;
}

void Dispatcher::load(Load load) {
  provide(load.model);
  loads_.push_back(std::move(load));
  dispatch_soon();
}

void Dispatcher::cancel_loads(const std::string& model) {
  loads_.remove_if(
      [&](Load& load) { return load.model.id == model && fail_load(load, unloaded()); });
}

bool Dispatcher::conclude(Load& load) const {
  if (load.pools.empty()) return false;
  const std::vector<Pool*> pools = pools_of(load.model.id);
  bool are_ready = true;
  for (const int id : load.pools) {
    const auto pool = std::ranges::find(pools, id, &Pool::id);
    if (pool == pools.end()) return fail_load(load, unloaded());
    if (const std::optional<Error>& failure = (*pool)->failure()) return fail_load(load, *failure);
    are_ready = are_ready && (*pool)->status().state == "ready";
  }
  if (are_ready) load.ready.set_value();
  return are_ready;
}

void Dispatcher::unload(int pool_id) {
  for (Pool* pool : all_pools()) {
    if (pool->id() == pool_id) pool->leave();
  }
  dispatch_soon();
}

void Dispatcher::provide(const LocalModel& model) {
  if (!adopt(model)) return;
  for (Pool* pool : pools_of(model.id)) pool->retry();
  dispatch_soon();
}

void Dispatcher::withhold(const std::string& model, const Error& error) {
  // A pool that had the files once may have a worker, which can go on.
  if (queues_[model].model) return;
  for (Pool* pool : pools_of(model)) pool->give_up(error.code(), error.what());
}

void Dispatcher::submit(Submission submission) {
  if (!adopt(submission.model)) {
    if (const auto sink = submission.sink.lock()) {
      sink->on_failure({ErrorCode::kUnavailable,
                        "the model was replaced while other jobs still use it; try again"});
    }
    return;
  }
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
  loads_.remove_if([](Load& load) {
    return fail_load(load, {ErrorCode::kUnavailable, "the node was stopped"});
  });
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
  loads_.remove_if([this](Load& load) { return conclude(load); });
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
      const bool is_spent = pool->has_left() || (!pool->options().is_configured && pool->failure());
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
  for (auto load = loads_.begin(); load != loads_.end();) {
    try {
      if (load->pools.empty() && !place_load(*load)) return;
      ++load;
    } catch (const Error& error) {
      fail_load(*load, error);
      load = loads_.erase(load);
    }
  }
  for (; !unplaced_.empty(); unplaced_.pop_front()) {
    ModelQueue& queue = queues_.at(unplaced_.front());
    if (!queue.model || !pools_of(unplaced_.front()).empty()) continue;
    try {
      if (!place(*queue.model,
                 {.model = queue.model->id, .on_demand = true, .is_configured = false}))
        return;
    } catch (const Error& error) {
      queue.fail_all(error);
    }
  }
}

bool Dispatcher::place_load(Load& load) {
  const auto is_meant = [&](const PoolOptions& pool) {
    return pool.model == load.model.id && (load.device.empty() || pool.device == load.device);
  };
  std::vector<PoolOptions> wanted;
  for (const PoolOptions& pool : options_.pools) {
    if (is_meant(pool)) wanted.insert(wanted.end(), pool.replicas, pool);
  }
  if (wanted.empty())
    wanted.push_back({.model = load.model.id, .device = load.device, .is_configured = false});
  const auto staying = [&] {
    std::vector<Pool*> pools = all_pools();
    std::erase_if(
        pools, [&](const Pool* pool) { return pool->is_leaving() || !is_meant(pool->options()); });
    return pools;
  };
  for (Pool* pool : staying()) {
    pool->keep();
    const auto met = std::ranges::find_if(wanted, [&](const PoolOptions& each) {
      return each.device.empty() || each.device == pool->options().device;
    });
    if (met != wanted.end()) wanted.erase(met);
  }
  if (!std::ranges::all_of(wanted,
                           [&](const PoolOptions& pool) { return place(load.model, pool); }))
    return false;
  for (const Pool* pool : staying()) load.pools.push_back(pool->id());
  // They may be ready already.
  dispatch_soon();
  return true;
}

bool Dispatcher::place(const LocalModel& model, PoolOptions wanted) {
  // So that an answer does not depend on which pool gives it.
  const auto configured = std::ranges::find(options_.pools, model.id, &PoolOptions::model);
  if (configured != options_.pools.end()) wanted.precision = configured->precision;
  const bool needs_cpu = model.spec->is_fitted || wanted.precision != Precision::kFloat32;
  const auto named = std::ranges::find(options_.devices, wanted.device, &DeviceOptions::name);
  if (wanted.precision != Precision::kFloat32 && named != options_.devices.end() &&
      named->is_gpu()) {
    fail_invalid("the pools of ", model.id, " are in ", name_of(wanted.precision),
                 ", which needs a CPU; load it on one, or make them float32", kInTheConfig);
  }
  std::vector<DevicePools*> devices;
  std::vector<Site> sites;
  std::vector<std::string_view> names;
  for (DevicePools& device : devices_) {
    if (needs_cpu && device.options().is_gpu()) continue;
    names.emplace_back(device.options().name);
    if (!wanted.device.empty() && wanted.device != device.options().name) continue;
    devices.push_back(&device);
    Site& site = sites.emplace_back(device.as_site(model.spec->weight_bytes()));
    if (wanted.memory_bytes > 0) site.least_bytes = site.wanted_bytes = wanted.memory_bytes;
  }
  if (names.empty()) {
    fail_invalid("the model '", model.id, "' needs a CPU; add a [[device]] with name = \"cpu\"",
                 kInTheConfig);
  }
  if (sites.empty()) {
    fail_invalid("the node has no device '", wanted.device, "' for ", model.id, "; it has ",
                 join(names));
  }
  const std::optional<Placement> placement = place_pool(sites);
  if (!placement) {
    const auto roomiest = std::ranges::max_element(sites, {}, &Site::most_bytes);
    fail(ErrorCode::kResourceExhausted, "a pool for ", model.id, " needs ",
         format_bytes(roomiest->least_bytes), ", and device ",
         devices[roomiest - sites.begin()]->options().name, " has ",
         format_bytes(std::max<int64_t>(roomiest->most_bytes(), 0)),
         " beside its configured or loaded pools", roomiest->is_gpu ? " and other programs" : "",
         "; unload a model, or else raise the device's memory or give the model a smaller [[pool]]",
         kInTheConfig);
  }

  DevicePools& device = *devices[placement->site];
  for (const int id : placement->must_leave) {
    if (device.pools().at(id)->leave()) dispatch_soon();
  }
  if (const std::optional<double> seconds = placement->retry_seconds) {
    placement_retry_ = loop_.after(*seconds, [this] { dispatch_soon(); });
  }
  if (!placement->budget_bytes) return false;
  wanted.device = device.options().name;
  wanted.memory_bytes = *placement->budget_bytes;
  device.add(next_pool_id_++, wanted, queues_[model.id]);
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
