#include "ainode/node/pool/worker_process.h"

#include <csignal>

#include "ainode/common/base/error.h"
#include "ainode/common/os/machine.h"
#include "ainode/common/os/paths.h"

namespace ainode {
namespace {

constexpr double kStallSeconds = 5;

Command worker_command(const WorkerOptions& options, const DeviceOptions& device, bool is_classical,
                       const Channel::WorkerEnd& worker_end, const Fd& rank_link) {
  const std::string& cpu_program = is_classical ? options.classical_program : options.program;
  Command command{.arguments = {device.is_gpu() ? options.cuda_program : cpu_program},
                  .descriptors = {{worker_end.socket.get(), Channel::kWorkerSocketFd},
                                  {worker_end.segment.get(), Channel::kWorkerSegmentFd}},
                  .own_process_group = true};
  // OpenMP's threads spin through the gaps inside a batch, but soon leave the cores to the next
  // pool and to the database.
  if (!environment("OMP_WAIT_POLICY")) {
    command.environment = {"KMP_BLOCKTIME=2", "GOMP_SPINCOUNT=100000"};
  }
  if (device.threads)
    command.environment.push_back(formatted("{}={}", kThreadShareVariable, *device.threads));
  if (rank_link) command.descriptors.emplace_back(rank_link.get(), Channel::kRankLinkFd);
  if (device.is_gpu()) {
    // Expandable segments keep caches of many sizes from splitting the budget into gaps.
    command.environment.insert(command.environment.end(),
                               {"CUDA_VISIBLE_DEVICES=" + device.gpu_uuid,
                                "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True"});
  }
  return command;
}

}  // namespace

WorkerProcess::WorkerProcess(EventLoop& loop, const WorkerOptions& options,
                             const DeviceOptions& device, bool is_classical, const Fd& rank_link,
                             WorkerCallbacks callbacks)
    : WorkerProcess(loop, options, device, is_classical, rank_link, std::move(callbacks), {}) {}

WorkerProcess::WorkerProcess(EventLoop& loop, const WorkerOptions& options,
                             const DeviceOptions& device, bool is_classical, const Fd& rank_link,
                             WorkerCallbacks callbacks, Channel::WorkerEnd worker_end)
    : loop_(loop),
      timeout_seconds_(options.timeout_seconds),
      callbacks_(std::move(callbacks)),
      channel_(Channel::create(worker_end, {device.max_batches_in_flight(), device.slot_bytes()})),
      process_(worker_command(options, device, is_classical, worker_end, rank_link)),
      reader_(loop.on_readable(channel_.fd(), [this] { on_readable(); })) {}

WorkerProcess::~WorkerProcess() {
  end();
  remove_openmp_file(pid());
}

std::optional<ExitStatus> WorkerProcess::end(double patience_seconds) {
  reader_.reset();
  watchdog_.reset();
  return process_.kill(patience_seconds);
}

void WorkerProcess::send(const message::Message& message) {
  channel_.send(message);
  if (++unanswered_ == 1) restart_watchdog();
}

void WorkerProcess::restart_watchdog() {
  is_stalled_ = false;
  watchdog_.reset();
  if (unanswered_ == 0) return;
  const double stall_seconds = std::min(kStallSeconds, timeout_seconds_ / 2);
  watchdog_ = loop_.after(stall_seconds, [=, this] {
    is_stalled_ = true;
    watchdog_ = loop_.after(timeout_seconds_ - stall_seconds, [this] {
      lose(formatted("no progress for {:.12g} seconds (worker_timeout_seconds)", timeout_seconds_));
    });
    std::function(callbacks_.on_stalled)();
  });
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
  } else if (--unanswered_ < 0) {
    lose("a message out of turn");
  } else {
    restart_watchdog();
    // A copy, since the call may destroy this object.
    std::function(callbacks_.on_answer)(std::move(*received));
  }
}

void WorkerProcess::lose(const std::optional<std::string>& cause) {
  // One that has closed its channel is nearly gone.
  const std::optional<ExitStatus> status = end(cause ? 0 : 0.5);
  const bool was_killed = !cause && status && status->signal == SIGKILL;
  std::function(callbacks_.on_lost)(
      cause.value_or(status ? status->to_string() : "a closed channel"),
      was_killed ? Death::kKilled : Death::kCrashed);
}

}  // namespace ainode
