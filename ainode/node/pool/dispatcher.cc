#include "ainode/node/pool/dispatcher.h"

#include <algorithm>

#include "ainode/common/base/log.h"

namespace ainode {
namespace {

Error unloaded() { return {ErrorCode::kCancelled, "the model was unloaded as it started"}; }

}  // namespace

Dispatcher::Dispatcher(PoolEnvironment& environment, DispatcherOptions options)
    : environment_(environment), options_(std::move(options)) {
  for (const DeviceOptions& device : options_.devices) {
    devices_.emplace_back(environment_, device, [this] { dispatch_soon(); });
  }
  for (const PoolOptions& pool : options_.pools) {
    for (int64_t replica = 0; replica < pool.replicas; ++replica) add_pool(pool);
  }
}

Pool& Dispatcher::add_pool(const PoolOptions& options) {
  std::vector<SharedDevice*> hosts;
  std::vector<const DeviceOptions*> devices;
  std::vector<MemoryBudget::Hold> reservations;
  for (SharedDevice& device : devices_) {
    if (!is_on_device(options.device, device.options().name)) continue;
    hosts.push_back(&device);
    devices.push_back(&device.options());
    reservations.push_back(device.reserve(options.memory_bytes));
  }
  const auto require_room = [hosts](int64_t bytes) {
    for (const SharedDevice* host : hosts) host->require_room(bytes);
  };
  const auto is_disturbed = [hosts] {
    return std::ranges::any_of(hosts, &SharedDevice::has_loading_pool);
  };
  const int id = next_pool_id_++;
  pools_[id] = std::make_unique<Pool>(
      id, options, std::move(reservations),
      Pool::Surroundings{environment_, options_.events, devices, queues_[options.served_models()],
                         require_room, is_disturbed, [this] { dispatch_soon(); }});
  const SharedDevice* before = nullptr;
  for (SharedDevice* host : hosts) {
    host->add({pools_[id].get(), std::exchange(before, host), host == hosts.back()});
  }
  return *pools_[id];
}

void Dispatcher::remove_pool(int id) {
  AINODE_LOG(INFO) << pool_tag(pools_.at(id)->options().device, id) << " removed";
  for (SharedDevice& device : devices_) device.remove(id);
  pools_.erase(id);
  dispatch_soon();
}

bool Dispatcher::adopt(const LocalModel& model) {
  ModelQueue& queue = queue_of(model);
  // The classical methods' revisions may differ, but all are in one worker program.
  if (queue.model && !model.spec->is_fitted && queue.model->revision != model.revision) {
    if (!queue.empty()) return false;
    for (Pool* pool : pools_of(queue)) {
      // A pool on demand is sized for its weights, and comes back with the next request.
      if (pool->options().on_demand) {
        pool->leave();
      } else {
        pool->reload();
      }
    }
  }
  queue.model = model;
  return true;
}

bool Dispatcher::Load::fail(const Error& error) {
  ready.set_exception(std::make_exception_ptr(error));
  return true;
}

void Dispatcher::load(Load load) {
  provide(load.model);
  loads_.push_back(std::move(load));
  dispatch_soon();
}

void Dispatcher::cancel_loads(const std::string& model) {
  loads_.remove_if([&](Load& load) { return load.model.id == model && load.fail(unloaded()); });
}

bool Dispatcher::conclude(Load& load) const {
  if (load.pools.empty()) return false;
  bool are_ready = true;
  for (const int id : load.pools) {
    const auto pool = pools_.find(id);
    if (pool == pools_.end()) return load.fail(unloaded());
    const std::optional<Error>& failure = pool->second->failure();
    if (failure && !pool->second->is_moving()) return load.fail(*failure);
    are_ready = are_ready && pool->second->status().state == "ready";
  }
  if (are_ready) load.ready.set_value();
  return are_ready;
}

void Dispatcher::unload(int pool_id, const std::string& model) {
  if (const auto pool = pools_.find(pool_id); pool != pools_.end()) pool->second->release(model);
  dispatch_soon();
}

void Dispatcher::provide(const LocalModel& model) {
  if (!adopt(model)) return;
  for (Pool* pool : pools_of(queue_of(model))) pool->retry();
  dispatch_soon();
}

void Dispatcher::withhold(const std::string& model, const Error& error) {
  // A pool that had the files once may have a worker, which can go on.
  if (queues_[model].model) return;
  for (Pool* pool : pools_of(queues_[model])) pool->give_up(error.code(), error.what());
}

void Dispatcher::submit(Submission submission) {
  if (!adopt(submission.model)) {
    if (const auto sink = submission.sink.lock()) {
      sink->on_failure({ErrorCode::kUnavailable,
                        "the model was replaced while other jobs still use it; try again"});
    }
    return;
  }
  ModelQueue& queue = queue_of(submission.model);
  // Whatever stopped the pools may have been put right since the last burst of work.
  const std::vector<Pool*> pools = pools_of(queue);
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

DispatcherStatus Dispatcher::status() const {
  DispatcherStatus status{.gpu_note = options_.gpu_note};
  for (const SharedDevice& device : devices_) status.devices.push_back(device.status());
  for (const Pool* pool : all_pools()) status.pools.push_back(pool->status());
  return status;
}

void Dispatcher::stop() {
  loads_.remove_if(
      [](Load& load) { return load.fail({ErrorCode::kUnavailable, "the node was stopped"}); });
  while (!pools_.empty()) remove_pool(pools_.begin()->first);
}

// Later in this round of the loop, so that a pool is never destroyed from inside its own call.
void Dispatcher::dispatch_soon() {
  if (pending_dispatch_) return;
  pending_dispatch_ = environment_.after(0, [this] {
    pending_dispatch_.reset();
    dispatch();
  });
}

void Dispatcher::dispatch() {
  relieve_stalled_pools();
  move_pools();
  fail_hopeless_requests();
  loads_.remove_if([this](Load& load) { return conclude(load); });
  dismiss_helpers();
  remove_spent_pools();
  place_pools();
  for (Pool* pool : all_pools()) pool->start_if_due();
  offer_turns();
  spread_backlogs();
}

void Dispatcher::offer_turns() {
  std::vector<SharedDevice*> order;
  order.reserve(devices_.size());
  for (SharedDevice& device : devices_) order.push_back(&device);
  // Helpers get what their leads leave, so a lone query stays on its lead's part.
  std::ranges::stable_partition(order, [](const SharedDevice* device) {
    return !is_part(device->options().name) || device->is_needed_by_own_pool();
  });
  for (SharedDevice* device : order)
    device->offer_turn([&](Pool& pool, bool begins) { return take_turn(pool, *device, begins); });
}

Pool::Admission Dispatcher::admission_for(const Pool& pool, const SharedDevice& device) const {
  using enum Pool::Admission;
  // Only a lead refuses, so that no series' status depends on which helpers there are.
  if (pool.options().is_helper) return device.is_needed_by_own_pool() ? kNone : kAdmit;
  const bool has_larger_sibling =
      std::ranges::any_of(pools_of(pool.queue()), [&](const Pool* other) {
        return !other->failure() && other->options().memory_bytes > pool.options().memory_bytes;
      });
  return has_larger_sibling ? kAdmit : kAdmitOrRefuse;
}

bool Dispatcher::take_turn(Pool& pool, const SharedDevice& device, bool begins) {
  const Pool::Admission admission = admission_for(pool, device);
  const WaitingQueue& waiting = pool.queue().waiting;
  const int64_t waiting_before = waiting.size();
  const bool has_work = begins ? pool.take_turn(admission) : pool.prepare_turn(admission);
  // A new head, or an empty queue, may let another pool go on.
  if (waiting.size() != waiting_before) dispatch_soon();
  return has_work;
}

void Dispatcher::relieve_stalled_pools() {
  for (Pool* pool : all_pools()) {
    if (!pool->is_overdue()) continue;
    if (std::ranges::any_of(pools_of(pool->queue()), &Pool::is_idle)) pool->replace_worker();
  }
}

void Dispatcher::fail_hopeless_requests() {
  for (auto& [model, queue] : queues_) {
    std::optional<Error> failure;
    for (const Pool* pool : pools_of(queue)) {
      failure = pool->is_moving() ? std::nullopt : pool->failure();
      if (!failure) break;
    }
    if (failure) queue.fail_all(*failure);
  }
}

void Dispatcher::remove_spent_pools() {
  for (Pool* pool : all_pools()) {
    const bool is_spent = pool->has_left() || (!pool->options().is_configured && pool->failure());
    if (!is_spent || pool->is_moving()) continue;
    // Or a retry could bring it back while its worker ends.
    pool->leave();
    if (pool->vacate()) remove_pool(pool->id());
  }
}

ModelQueue& Dispatcher::queue_of(const LocalModel& model) {
  return queues_[model.spec->is_fitted ? ClassicalSpec::all_names() : model.id];
}

std::vector<Pool*> Dispatcher::all_pools() const {
  std::vector<Pool*> all;
  all.reserve(pools_.size());
  for (const auto& [id, pool] : pools_) all.push_back(pool.get());
  return all;
}

std::vector<Pool*> Dispatcher::pools_of(const ModelQueue& queue) const {
  std::vector<Pool*> found = all_pools();
  std::erase_if(found, [&](const Pool* pool) {
    return &pool->queue() != &queue || (pool->options().is_helper && pool->failure());
  });
  return found;
}

}  // namespace ainode
