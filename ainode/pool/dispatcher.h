#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "ainode/pool/pool.h"

namespace ainode {

// Owns the devices, the models' queues and the pools. It starts a pool for a model that has none,
// and hands out each device's turns. It lives on the event loop; see Pools for its calls.
class Dispatcher {
 public:
  Dispatcher(EventLoop& loop, PoolsOptions options);

  void provide(const LocalModel& model);
  void withhold(const std::string& model, const Error& error);
  void submit(Submission submission);
  void set_paused(JobId job, bool paused);
  void cancel(JobId job);
  PoolsStatus status() const;
  void stop();

 private:
  struct Device {
    explicit Device(const DeviceOptions& device) : options(device), ledger(device.memory_bytes) {}

    const DeviceOptions& options;
    DeviceLedger ledger;
    DeviceTurns turns;
    std::optional<int> pool_in_turn;
    Clock::time_point turn_start;
  };

  void dispatch_soon();
  void dispatch();

  void end_turn(Device& device);
  void start_turn(Device& device);
  bool has_larger_sibling(const Pool& pool) const;

  void serve_model(const std::string& id, ModelQueue& queue);
  void place_on_demand(const LocalModel& model, ModelQueue& queue);
  std::vector<Pool*> on_demand_pools(const Device& device) const;
  int add_pool(const PoolOptions& options, Device& device);
  void remove_pool(const Pool& pool);
  Device& device_named(const std::string& name);

  EventLoop& loop_;
  const PoolsOptions options_;
  std::deque<Device> devices_;
  std::map<std::string, ModelQueue> queues_;
  std::map<int, std::unique_ptr<Pool>> pools_;
  std::set<int> on_demand_;
  int next_pool_id_ = 0;
  EventLoop::Subscription pending_dispatch_;
};

}  // namespace ainode
