#include "ainode/worker/worker.h"

#include <sys/prctl.h>

#include <csignal>
#include <thread>

#include "ainode/common/base/clock.h"
#include "ainode/common/base/error.h"
#include "ainode/common/base/log.h"
#include "ainode/common/base/units.h"
#include "ainode/common/channel/channel.h"
#include "ainode/common/os/machine.h"
#include "ainode/common/os/process.h"
#include "ainode/worker/warm_up.h"

namespace ainode {
namespace {

constexpr double kProgressSeconds = 0.25;
// How long a starting worker keeps the device, and so delays a call on another pool.
constexpr double kTurnSeconds = 0.02;
constexpr int64_t kLeastWorkBytes = kMiB;

void await_turn(Channel& channel) {
  channel.send(message::AwaitsTurn{});
  if (!channel.receive()) std::_Exit(0);
}

WorkerSetup set_up_pinned(Channel& channel, const message::Load& load, const SetUpWorker& set_up) {
  pin_to_cores(load.cores);
  // A GPU's overhead is read off its free memory, which no other pool may change meanwhile. On a
  // CPU, only the warm-up needs turns.
  if (load.is_gpu) await_turn(channel);
  // A GPU needs only the thread that feeds it.
  return set_up(load, load.is_gpu ? 1 : useful_threads(load.cores));
}

RankLink open_link(const message::Load& load) {
  if (load.ranks == 1) return RankLink::alone();
  return {Fd(Channel::kRankLinkFd), load.rank, load.ranks};
}

class Worker {
 public:
  Worker(Channel& channel, const message::Load& load, const SetUpWorker& set_up)
      : channel_(channel),
        budget_bytes_(load.budget_bytes),
        link_(open_link(load)),
        setup_(set_up_pinned(channel, load, set_up)),
        profile_{.margin_bytes = memory_.margin_bytes(budget_bytes_),
                 .weight_bytes = spec_.weight_bytes(load.rank, load.ranks),
                 .variant = setup_.variant} {
    if (load.is_gpu) turn_start_ = Clock::now();
    try {
      load_weights();
      // A successor starts sooner, since its model and device are the same.
      const Profile& saved = load.saved_profile;
      if (link_.any(saved.tokens_per_second == 0 || saved.variant != profile_.variant)) {
        measure();
      } else {
        profile_ = saved;
        // A helper may have a smaller budget than the pool that measured.
        profile_.margin_bytes = memory_.margin_bytes(budget_bytes_);
      }
    } catch (const std::exception& failure) {
      if (!memory_.is_out_of_memory(failure)) throw;
      refuse_budget();
    }
    turn_start_.reset();
  }

  message::Ready ready() const { return {profile_, memory_.most_held_bytes(), setup_.note}; }

  void serve() {
    // A socket and a GPU's event cannot be waited for together.
    constexpr std::chrono::microseconds kGlance(25);
    // By default a sleep may overrun by 50 µs.
    prctl(PR_SET_TIMERSLACK, /*nanoseconds*/ 5000);
    while (true) {
      if (!engine_->has_batches_in_flight() || channel_.has_message()) {
        std::optional<message::Message> next = channel_.receive();
        if (!next) return;
        engine_->launch(std::get<message::Batch>(std::move(*next)), limit_bytes());
      } else if (engine_->can_finish_at_once()) {
        answer();
      } else {
        std::this_thread::sleep_for(kGlance);
      }
    }
  }

 private:
  int64_t limit_bytes() const {
    return budget_bytes_ - profile_.overhead_bytes - profile_.margin_bytes;
  }

  int64_t measure_limit_bytes() {
    profile_.overhead_bytes = memory_.measure_overhead_bytes();
    return limit_bytes();
  }

  void load_weights() {
    memory_.set_limit_bytes(measure_limit_bytes(), 0);
    model_ = setup_.load_model([this] { report_progress(); }, link_);
    profile_.weight_bytes = memory_.live_bytes();
    memory_.begin_batches();
    engine_ = std::make_unique<Engine>(
        spec_, *model_, memory_, [this] { return report_progress(); }, link_);
  }

  void measure() {
    pass_turn();
    const std::optional<WarmUp> measured = warm_up(
        spec_, *engine_, [this] { return measure_limit_bytes(); },
        [this] { return paused_seconds_; });
    measure_limit_bytes();
    // With the workspaces that libraries keep.
    profile_.weight_bytes = memory_.live_bytes();
    if (!measured || profile_.idle_bytes() + kLeastWorkBytes > budget_bytes_) {
      fail(ErrorCode::kResourceExhausted, "no batch fits");
    }
    profile_.batch = measured->batch;
    profile_.parallel_requests = model_->parallel_requests();
    profile_.tokens_per_second = measured->tokens_per_second;
  }

  [[noreturn]] void refuse_budget() const {
    // Libraries are paged in and code generated as a model first runs.
    const int64_t libtorch_bytes = model_ ? 64 * kMiB : 128 * kMiB;
    const int64_t growth_bytes = spec_.is_fitted ? 16 * kMiB : libtorch_bytes;
    const int64_t enough_bytes = (profile_.idle_bytes() + growth_bytes) / 10 * 11;
    if (enough_bytes <= budget_bytes_) {
      fail(ErrorCode::kResourceExhausted,
           "the device ran out of memory within the budget of {}; see what other programs hold",
           format_bytes(budget_bytes_));
    }
    fail(ErrorCode::kResourceExhausted,
         "a budget of {} is too small for {} of weights, the libraries and a batch; give a "
         "[[pool]] for the model a memory of at least {}{}",
         format_bytes(budget_bytes_), format_bytes(profile_.weight_bytes),
         format_bytes(enough_bytes), kInTheConfig);
  }

  void answer() {
    message::BatchDone done = engine_->finish();
    // The count misses what is not a tensor, and the system's figure pages not yet touched.
    done.peak_bytes =
        std::max(done.peak_bytes + profile_.overhead_bytes, memory_.most_held_bytes());
    done.held_bytes = memory_.held_bytes();
    channel_.send(std::move(done));
  }

  // Leaves the device to the other pools until the node gives it back.
  void pass_turn() {
    memory_.synchronize();
    const Clock::time_point paused = Clock::now();
    memory_.stand_aside([this] { await_turn(channel_); });
    paused_seconds_ += seconds_since(paused);
    turn_start_ = Clock::now();
  }

  // Called between tensors and between layers. Returns whether the node still wants the batch.
  bool report_progress() {
    if (turn_start_ && link_.any(seconds_since(*turn_start_) > kTurnSeconds)) pass_turn();
    if (seconds_since(last_progress_) > kProgressSeconds) {
      channel_.send(message::Progress{});
      last_progress_ = Clock::now();
    }
    return !channel_.cancel_requested();
  }

  Channel& channel_;
  const int64_t budget_bytes_;
  RankLink link_;
  const WorkerSetup setup_;
  DeviceMemory& memory_ = setup_.memory;
  const ModelSpec& spec_ = *setup_.spec;
  Profile profile_;
  std::unique_ptr<Model> model_;
  std::unique_ptr<Engine> engine_;
  Clock::time_point last_progress_;
  // Set while the start goes on in turns.
  std::optional<Clock::time_point> turn_start_;
  double paused_seconds_ = 0;
};

// With no destructors, which may hang on a device that has failed.
[[noreturn]] void end_with(const std::exception& error, std::string_view log_tag) {
  AINODE_LOG(ERROR) << log_tag << " the worker failed: " << error.what();
  std::_Exit(1);
}

[[noreturn]] void serve(Channel& channel, const message::Load& load, const SetUpWorker& set_up) {
  std::optional<Worker> worker;
  try {
    worker.emplace(channel, load, set_up);
  } catch (const Error& error) {
    channel.send(message::Refused{error.code(), error.what()});
    std::_Exit(0);
  } catch (const std::exception& error) {
    end_with(error, load.log_tag);
  }
  try {
    channel.send(worker->ready());
    worker->serve();
    std::_Exit(0);
  } catch (const std::exception& error) {
    end_with(error, load.log_tag);
  }
}

}  // namespace

void run_worker(const char* program, const SetUpWorker& set_up) {
  // End-of-file is seen only between batches, and a batch can be long.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The node drains before it ends its workers, also when a service manager signals them all.
  std::signal(SIGTERM, SIG_IGN);
  start_logging(program);
  // It outlives the last log line, since the node kills a worker whose channel has closed.
  std::optional<Channel> channel;
  try {
    channel.emplace(Channel::open({Fd(Channel::kWorkerSocketFd), Fd(Channel::kWorkerSegmentFd)}));
    const std::optional<message::Message> first = channel->receive();
    if (!first) std::_Exit(0);
    const auto& load = std::get<message::Load>(*first);
    // The node's libraries may have opened some without close-on-exec.
    close_descriptors_above(load.ranks > 1 ? Channel::kRankLinkFd : Channel::kWorkerSegmentFd);
    serve(*channel, load, set_up);
  } catch (const std::exception& error) {
    end_with(error, "");
  }
}

}  // namespace ainode
