#include "ainode/pool/pool.h"

#include <algorithm>
#include <cmath>

#include "ainode/base/log.h"

namespace ainode {
namespace {

constexpr int kMostFailedStarts = 3;

// Long enough to run at full speed, and short enough that a newcomer soon gets in.
int64_t default_step_tokens(double tokens_per_second) {
  constexpr double kStepSeconds = 0.25;
  return std::llround(std::clamp(tokens_per_second * kStepSeconds, 256.0, 8192.0));
}

}  // namespace

Pool::Pool(int id, PoolOptions options, DeviceLedger::Reservation reservation, Surroundings around)
    : id_(id),
      options_(std::move(options)),
      around_(std::move(around)),
      log_tag_(pool_tag(options_.device, id)),
      reservation_(std::move(reservation)) {
  AINODE_ASSERT(reservation_ != nullptr);
}

bool Pool::take_turn(bool may_refuse) {
  if (state_ == State::kIdle) return start_step(may_refuse);
  const std::optional<LocalModel>& model = around_.queue.model;
  if (state_ == State::kNoWorker && !failure_ && !back_off_ && model) start_worker(*model);
  return is_in_turn();
}

void Pool::start_worker(const LocalModel& model) {
  try {
    worker_ = std::make_unique<WorkerProcess>(
        around_.loop, around_.worker,
        WorkerProcess::Callbacks{[this](message::Message answer) { on_answer(std::move(answer)); },
                                 [this](const std::string& cause) { on_worker_lost(cause); }});
  } catch (const Error& error) {
    give_up(error.code(), error.what());
    return;
  }
  AINODE_LOG(INFO) << log_tag_ << " worker " << worker_->pid() << " is loading " << model.id
                   << " within " << format_bytes(options_.memory_bytes);
  worker_->send(message::Load{model.folder, log_tag_, around_.device.cores, options_.memory_bytes});
  state_ = State::kWarming;
}

bool Pool::start_step(bool may_refuse) {
  scheduler_->activate(around_.queue.waiting, may_refuse);
  answer_finished();
  StepPlan plan = scheduler_->plan_step();
  if (plan.empty()) return false;
  announce_jobs(plan);

  message::Step step{.kept = std::move(plan.kept), .continuing = std::move(plan.continuing)};
  for (const RequestId id : plan.starting) {
    step.starting.push_back({id, around_.queue.at(id).numbered.request});
  }
  worker_->send(std::move(step));
  state_ = State::kStepping;
  return true;
}

void Pool::announce_jobs(const StepPlan& plan) {
  for (const RequestId id : plan.starting) {
    const ModelQueue::Entry& entry = around_.queue.at(id);
    if (!announced_.insert(entry.job).second) continue;
    AINODE_LOG(INFO) << log_tag_ << job_tag(format_job_id(entry.job))
                     << " running, first in a step of " << plan.size.tokens << " tokens";
    if (const auto sink = entry.sink.lock()) sink->on_running();
  }
}

void Pool::on_answer(message::Message answer) {
  const auto* ready = std::get_if<message::Ready>(&answer);
  const auto* refused = std::get_if<message::Refused>(&answer);
  auto* done = std::get_if<message::StepDone>(&answer);
  if (state_ == State::kWarming && ready != nullptr) {
    on_ready(*ready);
  } else if (state_ == State::kWarming && refused != nullptr) {
    give_up(ErrorCode::kResourceExhausted, refused->reason);
  } else if (state_ == State::kStepping && done != nullptr) {
    on_step_done(std::move(*done));
  } else {
    on_worker_lost("a message out of turn");
  }
  around_.on_change();
}

void Pool::on_ready(const message::Ready& ready) {
  profile_ = ready.profile;
  peak_bytes_ = std::max(peak_bytes_, ready.peak_bytes);
  const PoolLimits limits{.work_bytes = options_.memory_bytes - profile_.idle_bytes(),
                          .max_running = options_.max_running,
                          .max_step_tokens = options_.max_step_tokens.value_or(
                              default_step_tokens(profile_.tokens_per_second)),
                          .message_bytes = message::kStepPayloadBytes,
                          .message_bytes_per_request = message::kBytesPerRequest};
  scheduler_ = std::make_unique<PoolScheduler>(limits, profile_.step);
  state_ = State::kIdle;
  failed_starts_in_a_row_ = 0;
  AINODE_LOG(INFO) << log_tag_ << " ready: weights " << format_bytes(profile_.weight_bytes)
                   << ", overhead " << format_bytes(profile_.overhead_bytes) << ", margin "
                   << format_bytes(profile_.margin_bytes) << ", " << format_bytes(limits.work_bytes)
                   << " for work at " << std::llround(profile_.step.bytes_per_token)
                   << " bytes a token; " << std::llround(profile_.tokens_per_second)
                   << " tokens a second, " << limits.max_step_tokens << " a step";
}

void Pool::on_step_done(message::StepDone done) {
  state_ = State::kIdle;
  losses_in_a_row_ = 0;
  peak_bytes_ = std::max(peak_bytes_, done.peak_bytes);
  if (done.outcome == message::StepOutcome::kDone) {
    scheduler_->step_done();
  } else if (done.outcome == message::StepOutcome::kCancelled) {
    scheduler_->step_cancelled();
  } else {
    scheduler_->step_out_of_memory(around_.queue.waiting);
    AINODE_LOG(WARNING) << log_tag_ << " a step ran out of memory; now planning with "
                        << std::llround(scheduler_->cost().bytes_per_token) << " bytes a token";
  }
  answer_finished(std::move(done.finished));
}

void Pool::on_worker_lost(const std::string& cause) {
  AINODE_LOG(WARNING) << log_tag_ << " lost worker " << worker_->pid() << ": " << cause;
  if (state_ == State::kWarming && ++failed_starts_in_a_row_ >= kMostFailedStarts) {
    give_up(ErrorCode::kUnavailable,
            cat("its worker keeps ending as it starts, last with ", cause, "; see the node's log"));
    return;
  }
  worker_.reset();
  state_ = State::kNoWorker;
  ++restarts_;
  if (scheduler_) {
    scheduler_->worker_died(around_.queue.waiting);
    answer_finished();
    scheduler_.reset();
  }
  const double seconds = std::min(5.0, std::ldexp(0.05, std::min(losses_in_a_row_++, 10)));
  back_off_ = around_.loop.after(seconds, [this] {
    back_off_.reset();
    around_.on_change();
  });
  around_.on_change();
}

void Pool::give_up(ErrorCode code, const std::string& reason) {
  worker_.reset();
  state_ = State::kNoWorker;
  failed_starts_in_a_row_ = 0;
  failure_.emplace(code, cat("the pool for ", options_.model, " on ", options_.device,
                             " cannot start: ", reason));
  AINODE_LOG(ERROR) << log_tag_ << " " << failure_->what();
  around_.on_change();
}

void Pool::answer_finished(std::vector<message::Finished> predicted) {
  for (const FinishedRequest& request : scheduler_->take_finished()) {
    const auto found = std::ranges::find(predicted, request.id, &message::Finished::id);
    if (request.ending == Ending::kAnswered && found != predicted.end()) {
      around_.queue.answer(request.id, {.prediction = std::move(found->prediction)});
      continue;
    }
    const bool too_large =
        request.ending == Ending::kOverBudget || request.ending == Ending::kOverMessage;
    const std::string reason = explain(request);
    AINODE_LOG(WARNING) << log_tag_ << job_tag(format_job_id(around_.queue.at(request.id).job))
                        << " " << reason;
    around_.queue.answer(
        request.id,
        {.kind = too_large ? Answer::Kind::kTooLarge : Answer::Kind::kFailed, .reason = reason});
  }
}

std::string Pool::explain(const FinishedRequest& request) const {
  constexpr std::string_view kSmaller = "use a shorter context or horizon, or fewer covariates";
  switch (request.ending) {
    case Ending::kOverBudget:
      return cat("the series needs ", format_bytes(request.needed_bytes), ", and a pool of ",
                 format_bytes(options_.memory_bytes), " has ",
                 format_bytes(scheduler_->limits().work_bytes), " beside the model; ", kSmaller,
                 ", or give a [[pool]] more memory", kInTheConfig);
    case Ending::kOverMessage:
      return cat("the model's input or output would be ", format_bytes(request.needed_bytes),
                 ", and a worker takes ", format_bytes(message::kStepPayloadBytes), "; ", kSmaller);
    case Ending::kKillsWorkers:
      return "the worker died each time that it ran this series; see the node's log";
    case Ending::kAnswered:
      break;
  }
  return "the worker left this series out of its answer";
}

void Pool::cancel_job(JobId job) {
  announced_.erase(job);
  if (!scheduler_) return;
  scheduler_->cancel_job(job);
  if (scheduler_->step_is_unwanted()) worker_->request_cancel();
}

PoolStatus Pool::status() const {
  PoolStatus status{.id = id_,
                    .model = options_.model,
                    .device = options_.device,
                    .state = worker_ ? "warming" : "starting",
                    .budget_bytes = options_.memory_bytes,
                    .peak_bytes = peak_bytes_,
                    .waiting = around_.queue.waiting.size(),
                    .restarts = restarts_};
  if (worker_) status.pids = {worker_->pid()};
  if (failure_) {
    status.state = "failed";
    status.message = failure_->what();
  }
  if (scheduler_) {
    status.state = "ready";
    status.reserved_bytes = profile_.idle_bytes() + scheduler_->reserved_bytes();
    status.bytes_per_token = std::llround(scheduler_->cost().bytes_per_token);
    status.running = scheduler_->running();
    status.weight_bytes = profile_.weight_bytes;
    status.max_step_tokens = scheduler_->limits().max_step_tokens;
    status.tokens_per_second = profile_.tokens_per_second;
  }
  return status;
}

}  // namespace ainode
