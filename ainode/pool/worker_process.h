#pragma once

#include <functional>
#include <optional>
#include <string>

#include "ainode/base/event_loop.h"
#include "ainode/base/process.h"
#include "ainode/channel/channel.h"
#include "ainode/pool/options.h"

namespace ainode {

// One life of a worker, watched from the event loop. Destroying it kills and reaps the process;
// either callback may do that.
class WorkerProcess {
 public:
  struct Callbacks {
    // The answer to the last message sent.
    std::function<void(message::Message)> on_answer;
    // It died, hung or sent nonsense, and is no longer running.
    std::function<void(const std::string& cause)> on_lost;
  };

  WorkerProcess(EventLoop& loop, const WorkerOptions& options, Callbacks callbacks);

  int pid() const { return process_.pid(); }
  void send(const message::Message& message);
  void request_cancel() { channel_.request_cancel(); }

 private:
  WorkerProcess(EventLoop& loop, const WorkerOptions& options, Callbacks callbacks,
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
  EventLoop::Subscription reader_;
  EventLoop::Subscription watchdog_;
};

}  // namespace ainode
