#pragma once

#include <deque>
#include <future>
#include <list>
#include <map>
#include <string>

#include "ainode/node/pool/shared_device.h"

namespace ainode {

// Owns the models' queues, the devices and the pools. After every event it starts, evicts and
// removes pools so that each queue with requests has one and each backlog has helpers, and offers
// each device's turn. It lives on the event loop; PoolManager explains its calls.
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
  // Whether a queue's requests keep waiting although a pool is ready for them.
  struct Backlog {
    // Set while they do.
    EventLoop::Subscription timer;
    bool has_lasted = false;
    // Of one of the queue's helpers.
    std::optional<Clock::time_point> last_failure;
  };

  void dispatch_soon();
  void dispatch();

  // Makes `model` its queue's model. False if the queue is still busy with another revision.
  bool adopt(const LocalModel& model);
  Pool& add_pool(const PoolOptions& options);
  void remove_pool(int id);
  void offer_turns();
  Pool::Admission admission_for(const Pool& pool, const SharedDevice& device) const;
  bool take_turn(Pool& pool, const SharedDevice& device, bool begins);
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
  // Evicts the pools that must leave, and looks again when others may.
  void make_room(const Placement& placement);
  PoolOptions on_demand_options(const LocalModel& model) const;

  // In dispatcher_helpers.cc.
  // Has each helper leave that has failed, has lost its lead, or shares its part with a lead.
  void dismiss_helpers();
  void spread_backlogs();
  // Does nothing if only evicting a pool that is in use would make room.
  void place_helper(const Pool& lead, const SharedDevice& part);

  ModelQueue& queue_of(const LocalModel& model);
  std::vector<Pool*> all_pools() const;
  // Without helpers that have failed, so that no job fails or waits because of one.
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
  std::map<const ModelQueue*, Backlog> backlogs_;
  int next_pool_id_ = 0;
  EventLoop::Subscription pending_dispatch_;
  EventLoop::Subscription placement_retry_;
};

}  // namespace ainode
