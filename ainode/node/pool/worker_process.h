#pragma once

#include <functional>
#include <optional>
#include <string>

#include "ainode/common/channel/channel.h"
#include "ainode/common/os/event_loop.h"
#include "ainode/common/os/process.h"
#include "ainode/node/pool/options.h"
#include "ainode/node/scheduler/pool_scheduler.h"

namespace ainode {

// One life of a worker, watched from the event loop. Any callback may end or destroy it.
class WorkerProcess {
 public:
  struct Callbacks {
    // The answer to the oldest message that had none.
    std::function<void(message::Message)> on_answer;
    // It has been silent for a few seconds, and may be hung.
    std::function<void()> on_stalled;
    // It died, hung or sent nonsense, and has been killed.
    std::function<void(const std::string& cause, Death death)> on_lost;
  };

  // `rank_link` is open for a rank of a split model.
  WorkerProcess(EventLoop& loop, const WorkerOptions& options, const DeviceOptions& device,
                bool is_classical, const Fd& rank_link, Callbacks callbacks);
  ~WorkerProcess();

  int pid() const { return process_.pid(); }
  bool is_stalled() const { return is_stalled_; }
  void send(const message::Message& message);
  void request_cancel(int64_t place) { channel_.request_cancel(place); }
  // Kills it, after which nothing is called back. Returns how it ended, or nothing while the system
  // has yet to release it.
  std::optional<ExitStatus> end(double patience_seconds = 0);

 private:
  WorkerProcess(EventLoop& loop, const WorkerOptions& options, const DeviceOptions& device,
                bool is_classical, const Fd& rank_link, Callbacks callbacks,
                Channel::WorkerEnd worker_end);

  void on_readable();
  void restart_watchdog();
  // Without a cause, it is the way that the process ended.
  void lose(const std::optional<std::string>& cause);

  EventLoop& loop_;
  double timeout_seconds_;
  Callbacks callbacks_;
  Channel channel_;
  ChildProcess process_;
  int64_t unanswered_ = 0;
  bool is_stalled_ = false;
  EventLoop::Subscription reader_;
  EventLoop::Subscription watchdog_;
};

}  // namespace ainode
