#include "ainode/node/pool/pool.h"

#include <algorithm>
#include <cmath>

#include "ainode/common/base/log.h"
#include "ainode/node/pool/refusal.h"

namespace ainode {
namespace {

// Long enough to run at full speed. A newcomer waits for one batch, and is answered by the next.
constexpr double kBatchSeconds = 0.05;
// How long a killed worker may take to end before its pool fails.
constexpr double kMostEndingSeconds = 10;

int64_t default_batch_tokens(double tokens_per_second) {
  return std::clamp<int64_t>(std::llround(tokens_per_second * kBatchSeconds), 128,
                             kMostBatchTokens);
}

}  // namespace

Pool::Pool(int id, PoolOptions options, std::vector<MemoryBudget::Hold> reservations,
           Surroundings around)
    : id_(id),
      options_(std::move(options)),
      around_(std::move(around)),
      log_tag_(pool_tag(options_.device, id)),
      reservations_(std::move(reservations)) {
  if (!options_.on_demand) kept_for_.insert(options_.model);
}

void Pool::keep_for(const std::string& model) {
  options_.on_demand = false;
  kept_for_.insert(model);
}

void Pool::release(const std::string& model) {
  kept_for_.erase(model);
  if (kept_for_.empty()) leave();
}

void Pool::stay() {
  is_moving_ = false;
  if (!failure_) return;
  failure_ =
      Error(failure_->code(), formatted("{}. No other device that works has {} and room for it",
                                        failure_->what(), name_of(options_.precision)));
}

bool Pool::can_start_worker() const {
  return !worker_ && !ending_worker_ && !failure_ && !back_off_ && !is_leaving_;
}

void Pool::start_if_due() {
  if (const std::optional<LocalModel>& model = around_.queue.model; model && can_start_worker())
    start_worker(*model);
}

void Pool::reuse_warm_up_of(const Pool& other) {
  if (around_.devices[0]->threads == other.around_.devices[0]->threads) profile_ = other.profile_;
}

bool Pool::wants_turn() const {
  if (!scheduler_) return is_warming() && start_ == Start::kAwaitsTurn && !around_.is_disturbed();
  return !worker_->is_stalled() &&
         (scheduler_->running() > 0 || around_.queue.waiting.head() != nullptr);
}

bool Pool::prepare_turn(Admission admission) {
  if (!scheduler_) return wants_turn();
  if (worker_->is_stalled() ||
      scheduler_->batches_in_flight() == scheduler_->limits().max_batches_in_flight) {
    return false;
  }
  if (!is_leaving_ && admission != Admission::kNone)
    scheduler_->activate(around_.queue.waiting, admission == Admission::kAdmitOrRefuse);
  answer_finished();
  return scheduler_->running() > 0;
}

bool Pool::take_turn(Admission admission) {
  ++turns_taken_;
  if (!prepare_turn(admission)) return false;
  if (scheduler_) return start_batch();
  continue_start();
  return true;
}

void Pool::continue_start() {
  start_ = Start::kInTurn;
  worker_->send(message::Turn{});
  // A GPU's memory can only be measured while the other pools stand still.
  if (around_.devices[0]->is_gpu()) return;
  // The worker pauses only between layers, and one fit of a classical model can take a second.
  turn_limit_ = around_.environment.after(kBatchSeconds, [this] {
    start_ = Start::kOffDevice;
    around_.on_change();
  });
}

void Pool::start_worker(const LocalModel& model) {
  start_ = Start::kLoading;
  if (model.files) weights_check_.emplace(model.files);
  try {
    around_.require_room(options_.memory_bytes);
    worker_ = around_.environment.start_worker(
        around_.devices,
        message::Load{.folder = model.folder,
                      .log_tag = log_tag_,
                      .budget_bytes = options_.memory_bytes,
                      .saved_profile = profile_,
                      .precision = options_.precision,
                      .is_portable = is_portable_},
        WorkerCallbacks{
            [this](message::Message answer) { on_answer(std::move(answer)); }, around_.on_change,
            [this](const std::string& cause, Death death) { on_worker_lost(cause, death); }});
  } catch (const Error& error) {
    // A driver takes a moment to free what the last worker held.
    on_failed_start(error, Death::kKilled);
    return;
  }
  AINODE_LOG(INFO) << log_tag_ << " worker " << join(worker_->pids(), ",") << " is loading "
                   << options_.served_models() << " within " << format_bytes(options_.memory_bytes);
  worker_bytes_ = 0;
}

bool Pool::start_batch() {
  BatchPlan plan = scheduler_->plan_batch();
  if (plan.empty()) return false;
  for (const auto& [job, share] :
       batches_.emplace_back(plan, around_.queue, around_.environment.now()).shares) {
    if (!around_.queue.start_job(job)) continue;
    AINODE_LOG(INFO) << log_tag_ << job_tag(format_job_id(job)) << " running, first in a batch of "
                     << plan.size.effort() << " tokens";
  }

  message::Message message =
      message::Batch{.kept = std::move(plan.kept), .continuing = std::move(plan.continuing)};
  auto& batch = std::get<message::Batch>(message);
  if (plan.may_yield) batch.slice_seconds = kBatchSeconds;
  batch.starting.reserve(plan.starting.size());
  // The queue keeps each request in case the worker dies, and lends it only to save a copy.
  for (const RequestId id : plan.starting) {
    ModelQueue::Entry& entry = around_.queue.at(id);
    batch.starting.push_back({id, std::move(entry.numbered.request), entry.wants_partials});
  }
  worker_->send(message);
  for (message::NewRequest& lent : batch.starting)
    around_.queue.at(lent.id).numbered.request = std::move(lent.request);
  return true;
}

void Pool::on_answer(message::Message answer) {
  const auto* ready = std::get_if<message::Ready>(&answer);
  const auto* refused = std::get_if<message::Refused>(&answer);
  auto* done = std::get_if<message::BatchDone>(&answer);
  turn_limit_.reset();
  if (is_warming() && std::holds_alternative<message::AwaitsTurn>(answer)) {
    start_ = Start::kAwaitsTurn;
  } else if (is_warming() && ready != nullptr) {
    check_weights(*ready);
  } else if (is_warming() && refused != nullptr) {
    // What a worker finds invalid is this node's files or config, and no caller's argument.
    const bool is_invalid = refused->code == ErrorCode::kInvalidArgument;
    give_up(is_invalid ? ErrorCode::kUnavailable : refused->code, refused->reason);
    is_moving_ = options_.may_move && !is_invalid;
  } else if (!batches_.empty() && done != nullptr) {
    on_batch_done(std::move(*done));
  } else {
    on_worker_lost("a message out of turn", Death::kCrashed);
  }
  around_.on_change();
}

void Pool::check_weights(const message::Ready& ready) {
  if (!weights_check_) {
    on_ready(ready);
    return;
  }
  start_ = Start::kOffDevice;
  weights_check_->run(around_.environment, [this, ready](const WeightsCheck::Verdict& verdict) {
    if (verdict.damaged) {
      give_up(ErrorCode::kUnavailable, formatted("{} is damaged; `ainode model pull {}` downloads "
                                                 "it again, or says how else to restore it",
                                                 *verdict.damaged, options_.model));
    } else if (verdict.have_changed) {
      on_worker_lost("its files changed as it read them", Death::kKilled);
    } else {
      weights_check_.reset();
      on_ready(ready);
      around_.on_change();
    }
  });
}

void Pool::on_ready(const message::Ready& ready) {
  profile_ = ready.profile;
  worker_bytes_ = profile_.weight_bytes + profile_.overhead_bytes;
  peak_bytes_ = std::max(peak_bytes_, ready.peak_bytes);
  // Ranks wait for their devices in every layer, so a second batch would gain nothing.
  const DeviceOptions& device = *around_.devices[0];
  const int64_t most_batches = options_.is_split() ? 1 : device.max_batches_in_flight();
  const PoolLimits limits{
      .work_bytes = options_.memory_bytes - profile_.idle_bytes(),
      .max_running = options_.max_running.value_or(device.default_max_running()),
      .max_batch_tokens =
          options_.max_step_tokens.value_or(default_batch_tokens(profile_.tokens_per_second)),
      .message_bytes = message::payload_bytes(device.slot_bytes()),
      .message_bytes_per_request = message::kBytesPerRequest,
      .max_batches_in_flight = most_batches,
      .parallel_requests = profile_.parallel_requests,
      .most_request_bytes = message::kMostRequestBytes};
  scheduler_ = std::make_unique<PoolScheduler>(limits, profile_.batch);
  start_blame_ = 0;
  worker_note_ = ready.note;
  if (!worker_note_.empty()) AINODE_LOG(WARNING) << log_tag_ << " " << worker_note_;
  if (!first_ready_) first_ready_ = around_.environment.now();
  AINODE_LOG(INFO) << log_tag_ << " ready: weights " << format_bytes(profile_.weight_bytes)
                   << ", overhead " << format_bytes(profile_.overhead_bytes) << ", margin "
                   << format_bytes(profile_.margin_bytes) << ", " << format_bytes(limits.work_bytes)
                   << " for work at " << std::llround(profile_.batch.bytes_per_token)
                   << " bytes a token; " << std::llround(profile_.tokens_per_second)
                   << " tokens a second, " << limits.max_batch_tokens << " a batch";
}

void Pool::on_batch_done(message::BatchDone done) {
  const BatchRecord batch = std::move(batches_.front());
  batches_.pop_front();
  const double seconds = around_.environment.seconds_since(std::max(batch.start, last_batch_end_));
  last_batch_end_ = around_.environment.now();
  losses_in_a_row_ = 0;
  worker_bytes_ = done.held_bytes;
  peak_bytes_ = std::max(peak_bytes_, done.peak_bytes);
  batch.charge_jobs(done.batch_bytes);
  around_.events.on_device_time(options_, seconds);

  if (done.outcome == message::BatchOutcome::kDone) {
    around_.events.on_batch(options_, batch.tokens, batch.requests);
    scheduler_->batch_done();
  } else if (done.outcome == message::BatchOutcome::kYielded) {
    scheduler_->batch_yielded();
  } else if (done.outcome == message::BatchOutcome::kCancelled) {
    scheduler_->batch_cancelled();
  } else {
    scheduler_->batch_out_of_memory(around_.queue.waiting);
    AINODE_LOG(WARNING) << log_tag_ << " a batch of " << batch.tokens
                        << " tokens ran out of memory";
  }
  for (message::Predicted& partial : done.partial) {
    around_.queue.answer_partly(partial.id, std::move(partial.prediction));
  }
  answer_finished(std::move(done.finished));
}

void Pool::on_worker_lost(const std::string& cause, Death death) {
  AINODE_LOG(WARNING) << log_tag_ << " lost worker " << join(worker_->pids(), ",") << ": " << cause;
  end_worker();
  batches_.clear();
  ++restarts_;
  around_.events.on_restart(options_);
  if (!scheduler_) {
    // The fault may lie in an optimised kernel, which the portable path does not use.
    is_portable_ = is_portable_ || death == Death::kCrashed;
    on_failed_start(
        {ErrorCode::kUnavailable,
         formatted("its worker keeps ending as it starts, last with {}; see the node's log",
                   cause)},
        death);
    return;
  }
  scheduler_->worker_died(around_.queue.waiting, death);
  answer_finished();
  scheduler_.reset();
  // A new warm-up shows whether it is the device that fails, and the portable path whether a
  // kernel.
  if (death == Death::kCrashed && losses_in_a_row_ >= 2) {
    profile_ = {};
    is_portable_ = true;
  }
  back_off();
}

bool Pool::is_overdue() const {
  if (!scheduler_ || !worker_->is_stalled()) return false;
  return std::ranges::all_of(batches_, [&](const BatchRecord& batch) {
    return static_cast<double>(batch.tokens) < profile_.tokens_per_second;
  });
}

void Pool::replace_worker() {
  on_worker_lost("a stall, while another pool is idle", Death::kKilled);
}

void Pool::reload() {
  vacate();
  batches_.clear();
  profile_ = {};
  retry();
}

void Pool::end_worker() {
  turn_limit_.reset();
  weights_check_.reset();
  if (!worker_) return;
  ending_worker_ = std::move(worker_);
  watch_ending_worker(around_.environment.now());
}

void Pool::watch_ending_worker(Clock::time_point killed) {
  if (ending_worker_->end()) {
    ending_worker_.reset();
    if (std::exchange(is_stuck_, false)) retry();
    around_.on_change();
    return;
  }
  const double seconds = around_.environment.seconds_since(killed);
  if (seconds > kMostEndingSeconds && !std::exchange(is_stuck_, true)) {
    set_failure(ErrorCode::kUnavailable,
                formatted("its last worker, process {}, was killed but does not end; see whether a "
                          "disk or a driver hangs",
                          join(ending_worker_->pids(), " or ")));
  }
  ending_watch_ = around_.environment.after(std::clamp(seconds / 4, 0.005, 1.0),
                                            [=, this] { watch_ending_worker(killed); });
}

bool Pool::vacate() {
  end_worker();
  scheduler_.reset();
  return !ending_worker_;
}

void Pool::on_failed_start(const Error& error, Death death) {
  start_blame_ += static_cast<int>(death);
  if (start_blame_ < kMostBlame) {
    back_off();
    return;
  }
  give_up(error.code(), error.what());
  is_moving_ = options_.may_move;
}

void Pool::back_off() {
  const double seconds = std::min(5.0, std::ldexp(0.05, std::min(losses_in_a_row_++, 10)));
  back_off_ = around_.environment.after(seconds, [this] {
    back_off_.reset();
    around_.on_change();
  });
  around_.on_change();
}

void Pool::give_up(ErrorCode code, const std::string& reason) {
  end_worker();
  set_failure(code, reason);
}

void Pool::set_failure(ErrorCode code, const std::string& reason) {
  start_blame_ = 0;
  losses_in_a_row_ = 0;
  is_portable_ = false;
  is_moving_ = false;
  failure_.emplace(code, formatted("the pool for {} on {} cannot start: {}",
                                   options_.served_models(), options_.device, reason));
  AINODE_LOG(ERROR) << log_tag_ << " " << failure_->what();
  around_.on_change();
}

void Pool::answer_finished(std::vector<message::Predicted> predicted) {
  std::ranges::sort(predicted, {}, &message::Predicted::id);
  for (const FinishedRequest& request : scheduler_->take_finished()) {
    const auto found = std::ranges::lower_bound(predicted, request.id, {}, &message::Predicted::id);
    if (request.ending == Ending::kAnswered && found != predicted.end() &&
        found->id == request.id) {
      around_.queue.answer(request.id, {.prediction = std::move(found->prediction)});
      continue;
    }
    Answer refusal =
        explain_refusal(request, options_.memory_bytes, scheduler_->limits().work_bytes);
    AINODE_LOG(WARNING) << log_tag_ << job_tag(format_job_id(around_.queue.at(request.id).job))
                        << " " << refusal.reason;
    around_.queue.answer(request.id, std::move(refusal));
  }
}

void Pool::cancel_job(JobId job) {
  if (!scheduler_) return;
  scheduler_->cancel_job(job);
  for (int64_t place = 0; place < scheduler_->batches_in_flight(); ++place) {
    if (scheduler_->batch_is_unwanted(place)) worker_->request_cancel(place);
  }
}

int64_t Pool::untaken_bytes() const {
  return std::max<int64_t>(options_.memory_bytes - (worker_ ? worker_bytes_ : 0), 0);
}

EvictablePool Pool::as_evictable() const {
  EvictablePool self{.pool = id_,
                     .budget_bytes = options_.memory_bytes,
                     .is_leaving = is_leaving_,
                     .is_helper = options_.is_helper};
  if (!first_ready_) return self;
  self.start_seconds = Seconds(*first_ready_ - created_).count();
  self.ready_seconds = around_.environment.seconds_since(*first_ready_);
  if (around_.queue.empty() && !is_busy())
    self.idle_seconds = around_.environment.seconds_since(last_batch_end_);
  return self;
}

std::string_view Pool::state_name() const {
  if (failure_) return "failed";
  if (!worker_) return is_leaving_ ? "leaving" : "starting";
  if (!scheduler_) return "warming";
  if (worker_->is_stalled()) return "stalled";
  return is_leaving_ ? "leaving" : "ready";
}

std::string Pool::message() const {
  if (failure_) return failure_->what();
  const bool has_both = !options_.placement_note.empty() && !worker_note_.empty();
  return options_.placement_note + (has_both ? "; " : "") + worker_note_;
}

PoolStatus Pool::status() const {
  PoolStatus status{.id = id_,
                    .model = options_.served_models(),
                    .device = options_.device,
                    .state = std::string(state_name()),
                    .budget_bytes = options_.memory_bytes,
                    .peak_bytes = peak_bytes_,
                    .waiting = around_.queue.waiting.size(),
                    .restarts = restarts_,
                    .message = message(),
                    .on_demand = options_.on_demand,
                    .precision = options_.precision,
                    .is_configured = options_.is_configured,
                    .is_leaving = is_leaving_,
                    .kept_for = kept_for_};
  if (worker_) status.pids = worker_->pids();
  if (scheduler_) {
    status.reserved_bytes = profile_.idle_bytes() + scheduler_->reserved_bytes();
    status.bytes_per_token = std::llround(scheduler_->cost().bytes_per_token);
    status.running = scheduler_->running();
    status.weight_bytes = profile_.weight_bytes;
    status.max_step_tokens = scheduler_->limits().max_batch_tokens;
    status.tokens_per_second = profile_.tokens_per_second;
  }
  return status;
}

}  // namespace ainode
