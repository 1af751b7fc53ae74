#include "ainode/pool/dispatcher.h"

#include <algorithm>

#include "ainode/base/log.h"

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
    devices_.emplace_back(device, [this] { dispatch_soon(); });
  }
  for (const PoolOptions& pool : options_.pools) {
    for (int64_t replica = 0; replica < pool.replicas; ++replica) add_pool(pool);
  }
}

void Dispatcher::add_pool(const PoolOptions& options) {
  std::vector<DevicePools*> hosts;
  std::vector<const DeviceOptions*> devices;
  std::vector<DeviceLedger::Reservation> reservations;
  for (DevicePools& device : devices_) {
    if (!is_on_device(options.device, device.options().name)) continue;
    hosts.push_back(&device);
    devices.push_back(&device.options());
    reservations.push_back(device.reserve(options.memory_bytes));
  }
  const auto require_room = [hosts](int64_t bytes) {
    for (const DevicePools* host : hosts) host->require_room(bytes);
  };
  const int id = next_pool_id_++;
  pools_[id] =
      std::make_unique<Pool>(id, options, std::move(reservations),
                             Pool::Surroundings{loop_, options_, devices, queues_[options.model],
                                                require_room, [this] { dispatch_soon(); }});
  const DevicePools* before = nullptr;
  for (DevicePools* host : hosts) {
    host->add({pools_[id].get(), std::exchange(before, host), host == hosts.back()});
  }
}

void Dispatcher::remove_pool(int id) {
  AINODE_LOG(INFO) << pool_tag(pools_.at(id)->options().device, id) << " removed";
  for (DevicePools& device : devices_) device.remove(id);
  pools_.erase(id);
  dispatch_soon();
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
  return status;
}

void Dispatcher::stop() {
  loads_.remove_if([](Load& load) {
    return fail_load(load, {ErrorCode::kUnavailable, "the node was stopped"});
  });
  while (!pools_.empty()) remove_pool(pools_.begin()->first);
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
    device.offer_turn([this](Pool& pool, bool begins) { return take_turn(pool, begins); });
  }
}

bool Dispatcher::take_turn(Pool& pool, bool begins) {
  const bool has_larger_sibling =
      std::ranges::any_of(pools_of(pool.options().model), [&](const Pool* other) {
        return !other->failure() && other->options().memory_bytes > pool.options().memory_bytes;
      });
  const WaitingQueue& waiting = queues_.at(pool.options().model).waiting;
  const int64_t waiting_before = waiting.size();
  const bool has_work =
      begins ? pool.take_turn(!has_larger_sibling) : pool.prepare_turn(!has_larger_sibling);
  // A new head, or an empty queue, may let another pool go on.
  if (waiting.size() != waiting_before) dispatch_soon();
  return has_work;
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
  for (Pool* pool : all_pools()) {
    const bool is_spent = pool->has_left() || (!pool->options().is_configured && pool->failure());
    if (is_spent && pool->vacate()) remove_pool(pool->id());
  }
}

PoolOptions Dispatcher::on_demand_options(const std::string& model) const {
  // A model that is configured as split may fit no device whole.
  const auto split_pool = std::ranges::find_if(options_.pools, [&](const PoolOptions& pool) {
    return pool.model == model && pool.is_split();
  });
  PoolOptions options =
      split_pool == options_.pools.end() ? PoolOptions{.model = model} : *split_pool;
  options.on_demand = true;
  options.is_configured = false;
  return options;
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
      if (!place(*queue.model, on_demand_options(queue.model->id))) return;
    } catch (const Error& error) {
      queue.fail_all(error);
    }
  }
}

bool Dispatcher::place_load(Load& load) {
  const auto is_meant = [&](const PoolOptions& pool) {
    return pool.model == load.model.id &&
           (load.device.empty() || is_on_device(pool.device, load.device));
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
      return each.device.empty() || is_on_device(pool->options().device, each.device);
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
  // Only the config gives a budget, and only it can split a model.
  if (wanted.memory_bytes > 0 && wanted.is_split()) return place_split(wanted);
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
  const auto room = find_room(model.id, devices, sites);
  if (!room) return false;
  wanted.device = room->first->options().name;
  wanted.memory_bytes = room->second;
  add_pool(wanted);
  return true;
}

bool Dispatcher::place_split(const PoolOptions& wanted) {
  bool has_room = true;
  for (DevicePools& device : devices_) {
    if (!is_on_device(wanted.device, device.options().name)) continue;
    Site site = device.as_site(0);
    site.least_bytes = site.wanted_bytes = wanted.memory_bytes;
    has_room = find_room(wanted.model, {&device}, {site}).has_value() && has_room;
  }
  if (has_room) add_pool(wanted);
  return has_room;
}

std::optional<std::pair<DevicePools*, int64_t>> Dispatcher::find_room(
    const std::string& model, const std::vector<DevicePools*>& devices,
    const std::vector<Site>& sites) {
  const std::optional<Placement> placement = place_pool(sites);
  if (!placement) {
    const auto roomiest = std::ranges::max_element(sites, {}, &Site::most_bytes);
    fail(ErrorCode::kResourceExhausted, "a pool for ", model, " needs ",
         format_bytes(roomiest->least_bytes), ", and device ",
         devices[roomiest - sites.begin()]->options().name, " has ",
         format_bytes(std::max<int64_t>(roomiest->most_bytes(), 0)),
         " beside its configured or loaded pools", roomiest->is_gpu ? " and other programs" : "",
         "; unload a model, or else raise the device's memory or give the model a smaller [[pool]]",
         kInTheConfig);
  }

  for (const int id : placement->must_leave) {
    if (pools_.at(id)->leave()) dispatch_soon();
  }
  if (const std::optional<double> seconds = placement->retry_seconds) {
    placement_retry_ = loop_.after(*seconds, [this] { dispatch_soon(); });
  }
  if (!placement->budget_bytes) return std::nullopt;
  return std::pair(devices[placement->site], *placement->budget_bytes);
}

std::vector<Pool*> Dispatcher::all_pools() const {
  std::vector<Pool*> all;
  all.reserve(pools_.size());
  for (const auto& [id, pool] : pools_) all.push_back(pool.get());
  return all;
}

std::vector<Pool*> Dispatcher::pools_of(const std::string& model) const {
  std::vector<Pool*> found = all_pools();
  std::erase_if(found, [&](const Pool* pool) { return pool->options().model != model; });
  return found;
}

}  // namespace ainode
