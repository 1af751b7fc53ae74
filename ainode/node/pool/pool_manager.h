#pragma once

#include <future>
#include <memory>

#include "ainode/common/os/event_loop.h"
#include "ainode/node/pool/status.h"
#include "ainode/node/pool/submission.h"

namespace ainode {

class Dispatcher;
class PoolEnvironment;

// The thread-safe front of the Dispatcher, through which jobs and commands reach the pools. Calls
// take effect in their order, on the event loop, and only the last three wait for that.
class PoolManager {
 public:
  // `loop` outlives it.
  PoolManager(EventLoop& loop, DispatcherOptions options);
  // Ends and reaps every worker.
  ~PoolManager();

  // The model's files are here, so its configured pools can start.
  void provide(LocalModel model);
  // The model's files cannot be had, so its pools show as failed until `provide` is called.
  void withhold(std::string model, Error error);

  // Gives the model pools that stay: its configured ones, or else one. `device` is empty for any.
  // The future says when they are ready, or why they cannot be.
  std::future<void> load(LocalModel model, std::string device);
  void cancel_loads(std::string model);
  // The pool admits nothing more, and goes when its running requests are finished. A classical pool
  // stays as it is while it is configured or loaded for another method than `model`.
  void unload(int pool, std::string model);

  void submit(Submission submission);
  // A paused job's requests stay waiting.
  void set_paused(JobId job, bool paused);
  // Drops the job's requests. Call it for every job that ends.
  void cancel(JobId job);

  bool responds_within(double seconds) const { return loop_.responds_within(seconds); }
  DispatcherStatus status() const;
  // Ends and reaps every worker. No job may be open.
  void stop();

 private:
  EventLoop& loop_;
  const std::unique_ptr<PoolEnvironment> environment_;
  std::unique_ptr<Dispatcher> dispatcher_;
};

}  // namespace ainode
