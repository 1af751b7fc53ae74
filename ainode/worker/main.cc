// A pool's worker: pins itself, loads a model, warms up, and runs the node's steps until it is
// gone.

#include <sys/prctl.h>

#include <csignal>

#include "ainode/base/clock.h"
#include "ainode/base/error.h"
#include "ainode/base/log.h"
#include "ainode/base/machine.h"
#include "ainode/base/process.h"
#include "ainode/base/units.h"
#include "ainode/channel/channel.h"
#include "ainode/spec/families.h"
#include "ainode/worker/warm_up.h"

namespace ainode {
namespace {

constexpr double kProgressSeconds = 0.25;

class Worker {
 public:
  Worker(Channel& channel, const message::Load& load)
      : channel_(channel), budget_bytes_(load.budget_bytes) {
    pin_to_cores(load.cores);
    backend_ = make_cpu_backend(useful_threads(load.cores));
    spec_ = read_model_spec(load.folder);
    profile_.margin_bytes = 24 * kMiB + budget_bytes_ / 50;
    profile_.weight_bytes = spec_->weight_bytes();
    try {
      load_and_warm_up(load.folder);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kResourceExhausted) throw;
      // Libraries are paged in and code generated as a model first runs.
      constexpr int64_t kWarmUpGrowthBytes = 128 * kMiB;
      const int64_t enough_bytes =
          (profile_.idle_bytes() + (model_ ? kWarmUpGrowthBytes / 2 : kWarmUpGrowthBytes)) / 10 *
          11;
      fail(error.code(), "a budget of ", format_bytes(budget_bytes_), " is too small for ",
           format_bytes(profile_.weight_bytes),
           " of weights, libtorch and a step; give a [[pool]] ",
           "for the model a memory of at least ", format_bytes(enough_bytes), kInTheConfig);
    }
  }

  const Profile& profile() const { return profile_; }

  message::StepDone run(message::Step step) {
    message::StepDone done = engine_->run(std::move(step), limit_bytes());
    // The count misses what is not a tensor, and the system's figure pages not yet touched.
    done.peak_bytes =
        std::max(done.peak_bytes + profile_.overhead_bytes, resident_memory().peak_bytes);
    return done;
  }

 private:
  int64_t limit_bytes() const {
    return budget_bytes_ - profile_.overhead_bytes - profile_.margin_bytes;
  }

  void measure_overhead() {
    memory_.trim();
    profile_.overhead_bytes = resident_memory().current_bytes - memory_.live_bytes();
  }

  void load_and_warm_up(const std::string& folder) {
    measure_overhead();
    memory_.set_limit_bytes(limit_bytes());
    model_ = load_model(*spec_, folder, *backend_);
    profile_.weight_bytes = memory_.live_bytes();
    memory_.begin_steps();
    engine_ =
        std::make_unique<Engine>(*spec_, *model_, memory_, [this] { return report_progress(); });

    const std::optional<WarmUp> measured = warm_up(*spec_, *engine_, [this] {
      measure_overhead();
      return limit_bytes();
    });
    measure_overhead();
    if (!measured || profile_.idle_bytes() + 2 * measured->step.fixed_bytes > budget_bytes_) {
      fail(ErrorCode::kResourceExhausted, "no step fits");
    }
    profile_.step = measured->step;
    profile_.tokens_per_second = measured->tokens_per_second;
  }

  // Returns whether the node still wants the step.
  bool report_progress() {
    if (seconds_since(last_progress_) > kProgressSeconds) {
      channel_.send(message::Progress{});
      last_progress_ = Clock::now();
    }
    return !channel_.cancel_requested();
  }

  Channel& channel_;
  const int64_t budget_bytes_;
  DeviceMemory& memory_ = counted_cpu_memory();
  std::unique_ptr<Backend> backend_;
  std::shared_ptr<const ModelSpec> spec_;
  std::unique_ptr<Model> model_;
  std::unique_ptr<Engine> engine_;
  Profile profile_;
  Clock::time_point last_progress_;
};

void serve(Channel& channel, const message::Load& load) {
  std::optional<Worker> worker;
  try {
    worker.emplace(channel, load);
  } catch (const std::exception& error) {
    channel.send(message::Refused{error.what()});
    return;
  }
  channel.send(message::Ready{worker->profile(), resident_memory().peak_bytes});
  while (std::optional<message::Message> next = channel.receive()) {
    channel.send(worker->run(std::get<message::Step>(std::move(*next))));
  }
}

}  // namespace
}  // namespace ainode

int main(int /*argc*/, char** argv) {
  using namespace ainode;
  // End-of-file is seen only between steps, and a step can be long.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The node drains before it ends its workers, also when a service manager signals them all.
  std::signal(SIGTERM, SIG_IGN);
  start_logging(argv[0]);
  // Thrift opens its sockets without close-on-exec.
  close_descriptors_above(std::max(Channel::kWorkerSocketFd, Channel::kWorkerSegmentFd));
  std::string log_tag;
  // It outlives the last log line, since the node kills a worker whose channel has closed.
  std::optional<Channel> channel;
  try {
    channel.emplace(Channel::open({Fd(Channel::kWorkerSocketFd), Fd(Channel::kWorkerSegmentFd)}));
    if (const std::optional<message::Message> first = channel->receive()) {
      const auto& load = std::get<message::Load>(*first);
      log_tag = load.log_tag;
      serve(*channel, load);
    }
    return 0;
  } catch (const std::exception& error) {
    AINODE_LOG(ERROR) << log_tag << " the worker failed: " << error.what();
    return 1;
  }
}
