#include "ainode/pool/worker_process.h"

#include "ainode/base/error.h"

namespace ainode {
namespace {

Command worker_command(const std::string& program, const Channel::WorkerEnd& worker_end) {
  return {.arguments = {program},
          // OpenMP's threads spin through the gaps inside a step, but soon leave the cores to the
          // next pool and to the database.
          .environment = {"KMP_BLOCKTIME=2", "GOMP_SPINCOUNT=100000"},
          .descriptors = {{worker_end.socket.get(), Channel::kWorkerSocketFd},
                          {worker_end.segment.get(), Channel::kWorkerSegmentFd}},
          .own_process_group = true};
}

}  // namespace

WorkerProcess::WorkerProcess(EventLoop& loop, const WorkerOptions& options, Callbacks callbacks)
    : WorkerProcess(loop, options, std::move(callbacks), {}) {}

WorkerProcess::WorkerProcess(EventLoop& loop, const WorkerOptions& options, Callbacks callbacks,
                             Channel::WorkerEnd worker_end)
    : loop_(loop),
      timeout_seconds_(options.timeout_seconds),
      callbacks_(std::move(callbacks)),
      channel_(Channel::create(worker_end)),
      process_(worker_command(options.program, worker_end)),
      reader_(loop.on_readable(channel_.fd(), [this] { on_readable(); })) {}

void WorkerProcess::send(const message::Message& message) {
  channel_.send(message);
  restart_watchdog();
}

void WorkerProcess::restart_watchdog() {
  watchdog_ = loop_.after(timeout_seconds_,
                          [this] { lose(cat("no progress for ", timeout_seconds_, " seconds")); });
}

void WorkerProcess::on_readable() {
  std::optional<message::Message> received;
  try {
    received = channel_.receive();
  } catch (const Error& error) {
    lose(error.what());
    return;
  }
  if (!received) {
    lose(std::nullopt);
  } else if (std::holds_alternative<message::Progress>(*received)) {
    restart_watchdog();
  } else {
    watchdog_.reset();
    // A copy, since the call may destroy this object.
    std::function(callbacks_.on_answer)(std::move(*received));
  }
}

void WorkerProcess::lose(const std::optional<std::string>& cause) {
  reader_.reset();
  watchdog_.reset();
  const ExitStatus status = process_.kill();
  std::function(callbacks_.on_lost)(cause.value_or(status.to_string()));
}

}  // namespace ainode
