// How the dispatcher finds room for the pools that requests and loads need.

#include <algorithm>
#include "ainode/node/pool/dispatcher.h"

namespace ainode {

PoolOptions Dispatcher::on_demand_options(const LocalModel& model) const {
  // A model that is configured as split may fit no device whole.
  const auto split_pool = std::ranges::find_if(options_.pools, [&](const PoolOptions& pool) {
    return pool.model == model.id && pool.is_split();
  });
  PoolOptions options =
      split_pool == options_.pools.end() ? PoolOptions{.model = model.id} : *split_pool;
  options.on_demand = true;
  options.is_configured = false;
  return options;
}

void Dispatcher::move_pools() {
  for (Pool* pool : all_pools()) {
    const std::optional<LocalModel>& model = pool->queue().model;
    if (!pool->is_moving() || !model) continue;
    PoolOptions wanted = pool->options();
    const DeviceOptions& gpu =
        *std::ranges::find(options_.devices, wanted.device, &DeviceOptions::name);
    wanted.failed_gpus.push_back(std::exchange(wanted.device, ""));
    if (wanted.placement_note.empty())
      wanted.placement_note = "it has moved off its GPU, because " + pool->status().message;
    // A GPU's default budget is more than a CPU needs. A larger one was given for long series.
    if (!wanted.is_configured ||
        wanted.memory_bytes <= default_pool_bytes(model->spec->weight_bytes(), gpu))
      wanted.memory_bytes = 0;
    try {
      if (!place(*model, wanted)) continue;
    } catch (const Error&) {
      pool->stay();
      continue;
    }
    for (Load& load : loads_) std::ranges::replace(load.pools, pool->id(), pools_.rbegin()->first);
    pool->leave();
  }
}

void Dispatcher::place_pools() {
  std::erase_if(unplaced_, [](const ModelQueue* queue) { return queue->empty(); });
  for (auto& [models, queue] : queues_) {
    if (queue.empty() || !pools_of(queue).empty()) continue;
    if (std::ranges::count(unplaced_, &queue) == 0) unplaced_.push_back(&queue);
  }
  // Strictly in order, or a model that gave way would take its room straight back.
  for (auto load = loads_.begin(); load != loads_.end();) {
    try {
      if (load->pools.empty() && !place_load(*load)) return;
      ++load;
    } catch (const Error& error) {
      load->fail(error);
      load = loads_.erase(load);
    }
  }
  for (; !unplaced_.empty(); unplaced_.pop_front()) {
    ModelQueue& queue = *unplaced_.front();
    if (!queue.model || !pools_of(queue).empty()) continue;
    try {
      if (!place(*queue.model, on_demand_options(*queue.model))) return;
    } catch (const Error& error) {
      queue.fail_all(error);
    }
  }
}

bool Dispatcher::place_load(Load& load) {
  const auto is_in_place = [&](const PoolOptions& pool) {
    return load.device.empty() || is_on_device(pool.device, load.device);
  };
  std::vector<PoolOptions> wanted;
  for (const PoolOptions& pool : options_.pools) {
    if (pool.model == load.model.id && is_in_place(pool))
      wanted.insert(wanted.end(), pool.replicas, pool);
  }
  for (PoolOptions& pool : wanted) {
    pool.may_move = pool.may_move && load.device.empty();
    // The config names no part, and others may have filled the one that the pool started on.
    if (is_part(pool.device))
      pool.device = is_part(load.device) ? load.device : whole_device(pool.device);
  }
  const bool is_configured = !wanted.empty();
  if (!is_configured)
    wanted.push_back({.model = load.model.id, .device = load.device, .is_configured = false});
  const auto staying = [&] {
    std::vector<Pool*> pools = pools_of(queue_of(load.model));
    std::erase_if(pools, [&](const Pool* pool) {
      const PoolOptions& options = pool->options();
      // Each classical method that the config names gets back the pools of its own sections.
      return pool->is_leaving() || options.is_helper || !is_in_place(options) ||
             (is_configured && options.is_configured && options.model != load.model.id);
    });
    return pools;
  };
  for (Pool* pool : staying()) {
    pool->keep_for(load.model.id);
    const auto met = std::ranges::find_if(wanted, [&](const PoolOptions& each) {
      return each.device.empty() || each.may_move ||
             is_on_device(pool->options().device, each.device);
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
  wanted.is_classical = model.spec->is_fitted;
  const auto named = std::ranges::find_if(options_.devices, [&](const DeviceOptions& device) {
    return is_on_device(device.name, wanted.device);
  });
  if (named != options_.devices.end() && named->is_gpu() && wanted.is_classical)
    fail_invalid("{} runs on a CPU only; load it on one, or name no device", model.id);
  if (named != options_.devices.end() && !named->has(wanted.precision)) {
    fail_invalid(
        "the pools of {} are in {}, which {} lacks; load it on another device, or make them "
        "float32{}",
        model.id, name_of(wanted.precision), wanted.device, kInTheConfig);
  }
  std::vector<SharedDevice*> devices;
  std::vector<DeviceOffer> offers;
  std::vector<std::string_view> names;
  for (SharedDevice& device : devices_) {
    if (wanted.is_classical && device.options().is_gpu()) continue;
    if (!device.options().has(wanted.precision)) continue;
    if (std::ranges::count(wanted.failed_gpus, device.options().name) > 0) continue;
    names.emplace_back(device.options().name);
    if (!wanted.device.empty() && !is_on_device(device.options().name, wanted.device)) continue;
    devices.push_back(&device);
    DeviceOffer& offer = offers.emplace_back(device.memory_offer(model.spec->weight_bytes()));
    if (wanted.memory_bytes > 0) offer.least_bytes = offer.wanted_bytes = wanted.memory_bytes;
  }
  if (names.empty()) {
    fail_invalid("the model '{}' needs a CPU; add a [[device]] with name = \"cpu\"{}", model.id,
                 kInTheConfig);
  }
  if (offers.empty()) {
    fail_invalid("the node has no device '{}' for {}; it has {}", wanted.device, model.id,
                 join(names));
  }
  const auto room = find_room(model.id, devices, offers);
  if (!room) return false;
  if (wanted.device.empty()) wanted.may_move = room->first->options().is_gpu();
  wanted.device = room->first->options().name;
  wanted.memory_bytes = room->second;
  add_pool(wanted);
  return true;
}

bool Dispatcher::place_split(const PoolOptions& wanted) {
  bool has_room = true;
  for (SharedDevice& device : devices_) {
    if (!is_on_device(wanted.device, device.options().name)) continue;
    DeviceOffer offer = device.memory_offer(0);
    offer.least_bytes = offer.wanted_bytes = wanted.memory_bytes;
    has_room = find_room(wanted.model, {&device}, {offer}).has_value() && has_room;
  }
  if (has_room) add_pool(wanted);
  return has_room;
}

std::optional<std::pair<SharedDevice*, int64_t>> Dispatcher::find_room(
    const std::string& model, const std::vector<SharedDevice*>& devices,
    const std::vector<DeviceOffer>& offers) {
  const std::optional<Placement> placement = place_pool(offers);
  if (!placement) {
    const auto roomiest = std::ranges::max_element(offers, {}, &DeviceOffer::most_bytes);
    fail(ErrorCode::kResourceExhausted,
         "a pool for {} needs {}, and device {} has {} beside its configured or loaded pools{}; "
         "unload a model, or else raise the device's memory or give the model a smaller [[pool]]{}",
         model, format_bytes(roomiest->least_bytes),
         devices[roomiest - offers.begin()]->options().name,
         format_bytes(std::max<int64_t>(roomiest->most_bytes(), 0)),
         roomiest->is_gpu ? " and other programs" : "", kInTheConfig);
  }

  make_room(*placement);
  if (!placement->budget_bytes) return std::nullopt;
  return std::pair(devices[placement->offer], *placement->budget_bytes);
}

void Dispatcher::make_room(const Placement& placement) {
  for (const int id : placement.must_leave) {
    if (pools_.at(id)->leave()) dispatch_soon();
  }
  if (const std::optional<double> seconds = placement.retry_seconds) {
    placement_retry_ = environment_.after(*seconds, [this] { dispatch_soon(); });
  }
}

}  // namespace ainode
