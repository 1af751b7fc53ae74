#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ainode/common/channel/messages.h"
#include "ainode/common/os/event_loop.h"
#include "ainode/node/pool/options.h"
#include "ainode/node/scheduler/pool_scheduler.h"

namespace ainode {

// How a pool hears from its worker. Any of these calls may end or destroy the worker's handle.
struct WorkerCallbacks {
  // The answer to the oldest message that had none.
  std::function<void(message::Message)> on_answer;
  // The worker has been silent for a few seconds, and may be hung.
  std::function<void()> on_stalled;
  // The worker died, hung or sent nonsense, and has been killed.
  std::function<void(const std::string& cause, Death death)> on_lost;
};

// A pool's worker, from its start to its death. For a split model it stands for all the ranks.
class WorkerHandle {
 public:
  virtual ~WorkerHandle() = default;

  virtual std::vector<int32_t> pids() const = 0;
  virtual bool is_stalled() const = 0;
  virtual void send(const message::Message& message) = 0;
  // Asks it to give up an unanswered batch, 0 being the oldest.
  virtual void request_cancel(int64_t place) = 0;
  // Kills it, after which nothing is called back. Returns whether it is gone, with its memory.
  virtual bool end() = 0;
};

// All that the Dispatcher and its pools use of the outside world: time, workers and a GPU's driver.
// The node gives them the real ones, and the simulation test fake ones.
class PoolEnvironment {
 public:
  virtual ~PoolEnvironment() = default;

  virtual Clock::time_point now() const = 0;
  double seconds_since(Clock::time_point start) const { return Seconds(now() - start).count(); }
  // These two are as in EventLoop.
  [[nodiscard]] virtual EventLoop::Subscription after(double seconds, EventLoop::Task task) = 0;
  virtual void post(EventLoop::Task task) = 0;

  // Starts a rank on each of `devices`, and sends it `load`. Throws an Error if it cannot.
  virtual std::unique_ptr<WorkerHandle> start_worker(
      const std::vector<const DeviceOptions*>& devices, message::Load load,
      WorkerCallbacks callbacks) = 0;
  // Throws an Error if the driver does not answer.
  virtual int64_t free_gpu_bytes(const DeviceOptions& gpu) const = 0;
};

}  // namespace ainode
