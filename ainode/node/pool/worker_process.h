#pragma once

#include <functional>
#include <optional>
#include <string>

#include "ainode/common/channel/channel.h"
#include "ainode/common/os/process.h"
#include "ainode/node/pool/environment.h"

namespace ainode {

// One worker process with its channel, and the watchdog that notices when it dies or hangs. It
// lives on the event loop. Any callback may end or destroy it.
class WorkerProcess {
 public:
  // `rank_link` is open for a rank of a split model.
  WorkerProcess(EventLoop& loop, const WorkerOptions& options, const DeviceOptions& device,
                bool is_classical, const Fd& rank_link, WorkerCallbacks callbacks);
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
                bool is_classical, const Fd& rank_link, WorkerCallbacks callbacks,
                Channel::WorkerEnd worker_end);

  void on_readable();
  void restart_watchdog();
  // Kills it and calls `on_lost`. If no cause is given, its exit status is reported.
  void lose(const std::optional<std::string>& cause);

  EventLoop& loop_;
  double timeout_seconds_;
  WorkerCallbacks callbacks_;
  Channel channel_;
  ChildProcess process_;
  int64_t unanswered_ = 0;
  bool is_stalled_ = false;
  EventLoop::Subscription reader_;
  EventLoop::Subscription watchdog_;
};

}  // namespace ainode
