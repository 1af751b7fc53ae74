#pragma once

#include <future>
#include <memory>

#include "ainode/common/os/event_loop.h"
#include "ainode/node/pool/status.h"
#include "ainode/node/pool/submission.h"

namespace ainode {

class Dispatcher;

// The way to the pools from any thread. Calls take effect in their order, on the event loop, and
// only the last three wait for it.
class PoolManager {
 public:
  // `loop` outlives it.
  PoolManager(EventLoop& loop, DispatcherOptions options);
  // Ends and reaps every worker.
  ~PoolManager();

  // The model's files are here, so its configured pools can start.
  void provide(LocalModel model);
  // They cannot be had, so those pools show as failed until they are provided.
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
  std::unique_ptr<Dispatcher> dispatcher_;
};

}  // namespace ainode
