#pragma once

#include <deque>
#include <future>
#include <list>
#include <map>
#include <string>

#include "ainode/node/pool/shared_device.h"

namespace ainode {

// Owns the models' queues, the devices and the pools. After every event it starts, evicts and
// removes pools so that each queue with requests has one, and offers each device's turn. It lives
// on the event loop; PoolManager explains its calls.
class Dispatcher {
 public:
  // A call of PoolManager::load that has not been answered yet.
  struct Load {
    // Answers it with `error`. Always returns true, for use in remove_if.
    bool fail(const Error& error);

    LocalModel model;
    std::string device;
    std::promise<void> ready;
    // The pools that it waits for. Empty until there is room for them.
    std::vector<int> pools;
  };

  Dispatcher(PoolEnvironment& environment, DispatcherOptions options);

  void provide(const LocalModel& model);
  void withhold(const std::string& model, const Error& error);
  void load(Load load);
  void cancel_loads(const std::string& model);
  void unload(int pool_id, const std::string& model);
  void submit(Submission submission);
  void set_paused(JobId job, bool paused);
  void cancel(JobId job);
  DispatcherStatus status() const;
  void stop();

 private:
  void dispatch_soon();
  void dispatch();

  // Makes `model` its queue's model. False if the queue is still busy with another revision.
  bool adopt(const LocalModel& model);
  void add_pool(const PoolOptions& options);
  void remove_pool(int id);
  bool take_turn(Pool& pool, bool begins);
  void relieve_stalled_pools();
  void fail_hopeless_requests();
  // Answers the load if its pools are ready or have failed, and returns whether it did.
  bool conclude(Load& load) const;
  void remove_spent_pools();

  // In dispatcher_placement.cc.
  void place_pools();
  // Replaces each pool that is_moving.
  void move_pools();
  // These three return false if the model has to wait for room, and throw an Error if there can be
  // none. `wanted` may leave its device and memory open.
  bool place_load(Load& load);
  bool place(const LocalModel& model, PoolOptions wanted);
  bool place_split(const PoolOptions& wanted);
  // Starts to make room on one of `devices`, each of which `offers` describes. Once there is room,
  // it returns the device and the budget.
  std::optional<std::pair<SharedDevice*, int64_t>> find_room(
      const std::string& model, const std::vector<SharedDevice*>& devices,
      const std::vector<DeviceOffer>& offers);
  PoolOptions on_demand_options(const LocalModel& model) const;

  ModelQueue& queue_of(const LocalModel& model);
  std::vector<Pool*> all_pools() const;
  std::vector<Pool*> pools_of(const ModelQueue& queue) const;

  PoolEnvironment& environment_;
  const DispatcherOptions options_;
  // By PoolOptions::served_models.
  std::map<std::string, ModelQueue> queues_;
  std::deque<SharedDevice> devices_;
  std::map<int, std::unique_ptr<Pool>> pools_;
  // The queues that have requests and no pool, the longest waiting first.
  std::deque<ModelQueue*> unplaced_;
  std::list<Load> loads_;
  int next_pool_id_ = 0;
  EventLoop::Subscription pending_dispatch_;
  EventLoop::Subscription placement_retry_;
};

}  // namespace ainode
