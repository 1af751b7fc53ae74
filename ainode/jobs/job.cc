#include "ainode/jobs/job.h"

#include <algorithm>
#include <array>

#include "ainode/base/log.h"

namespace ainode {
namespace {

// Enough queued to keep several pools busy, and little enough that many jobs share the node's room.
constexpr int64_t kJobRoomBytes = 16 * kMiB;
constexpr int64_t kReplyBytes = 4 * kMiB;
// What a series costs beside its arrays.
constexpr int64_t kBookkeepingBytes = kKiB;
constexpr Milliseconds kLongestWait(10'000);

}  // namespace

std::string_view name_of(JobState state) {
  constexpr std::array<std::string_view, 6> kNames = {"received",  "queued", "running",
                                                      "completed", "failed", "cancelled"};
  return kNames.at(static_cast<size_t>(state));
}

class Job::CallScope {
 public:
  explicit CallScope(Job& job) : job_(job) {
    const std::scoped_lock lock(job_.mutex_);
    ++job_.calls_under_way_;
    if (std::exchange(job_.paused_, false)) job_.pools_.set_paused(job_.id_, false);
  }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope() {
    const std::scoped_lock lock(job_.mutex_);
    --job_.calls_under_way_;
    job_.last_call_ = Clock::now();
  }

 private:
  Job& job_;
};

Job::Job(JobId id, JobOptions options, std::shared_ptr<const ModelFetch> fetch, Pools& pools,
         Room& node_room)
    : id_(id),
      options_(std::move(options)),
      fetch_(std::move(fetch)),
      pools_(pools),
      node_room_(node_room),
      job_room_(kJobRoomBytes) {}

ExchangeReply Job::exchange(const ExchangeRequest& request) {
  const CallScope call(*this);
  const std::scoped_lock lock(exchange_mutex_);
  acknowledge(request);
  try {
    if (status().state < JobState::kCompleted) advance(request);
  } catch (const std::exception& error) {
    abort(as_error(error));
  }
  return make_reply();
}

void Job::acknowledge(const ExchangeRequest& request) {
  if (request.sequence < 0 || request.sequence > accepted_) {
    fail_invalid("sequence is ", request.sequence, ", but the job has accepted ", accepted_,
                 " series; send from there");
  }
  if (request.acknowledged < 0 || request.acknowledged > sent_) {
    fail_invalid("acknowledged is ", request.acknowledged, ", but the job has sent ", sent_,
                 " results");
  }
  const int64_t end = request.sequence + std::ssize(request.series);
  if ((total_ && end > *total_) || (request.end_of_input && end < total_.value_or(accepted_))) {
    fail_invalid("series were sent beyond the job's end_of_input");
  }
  if (request.end_of_input) total_ = end;
  for (; acknowledged_ < request.acknowledged; ++acknowledged_) unacknowledged_.pop_front();
}

void Job::advance(const ExchangeRequest& request) {
  const Clock::time_point deadline =
      Clock::now() + std::clamp(request.max_wait, Milliseconds(0), kLongestWait);
  // In slices, since an abort does not wake a wait for the model.
  while (!plan_) {
    if (const auto* model = fetch_->wait_until(std::min(deadline, seconds_from_now(0.1)))) {
      plan_ = std::make_unique<ForecastPlan>(options_, *model);
    } else if (Clock::now() >= deadline || status().error) {
      return;
    }
  }
  const int64_t repeated = accepted_ - request.sequence;
  if (repeated < std::ssize(request.series)) accept(request.series.subspan(repeated));

  const bool worth_waiting = unacknowledged_.empty() && !unanswered_.empty();
  for (const Answer& answer : wait_for_answers(worth_waiting ? deadline : Clock::time_point())) {
    finish(answer);
  }
}

int64_t Job::free_bytes() const {
  const int64_t bytes = std::min(job_room_.free_bytes(), node_room_.free_bytes());
  // A job that holds nothing may always go on, or others could keep it out for good.
  return std::max<int64_t>(bytes, job_room_.held_bytes() == 0 ? 1 : 0);
}

void Job::accept(std::span<const Series> series) {
  Submission submission{id_, weak_from_this(), plan_->model()};
  for (const Series& next : series) {
    if (free_bytes() == 0) break;
    constexpr size_t kLongestKey = 200;
    Held held{.key = next.key.substr(0, kLongestKey), .result = {.index = accepted_++}};
    const auto charge = [&](int64_t array_bytes) {
      held.job_hold = job_room_.hold(kBookkeepingBytes + array_bytes);
      held.node_hold = node_room_.hold(kBookkeepingBytes + array_bytes);
      accepted_bytes_ += kBookkeepingBytes + array_bytes;
    };
    try {
      Request request = plan_->prepare(next, held.result);
      const Work work = plan_->model().spec->work(request.shape);
      charge(work.input_bytes + work.output_bytes + plan_->result_bytes());
      submission.requests.push_back({held.result.index, std::move(request)});
      unanswered_.emplace(submission.requests.back().number, std::move(held));
    } catch (const SeriesError& error) {
      charge(0);
      finish_badly(std::move(held), error);
    }
  }
  const std::scoped_lock lock(mutex_);
  if (has_ended() || submission.requests.empty()) return;
  state_ = std::max(state_, JobState::kQueued);
  pools_.submit(std::move(submission));
}

std::vector<Answer> Job::wait_for_answers(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, deadline, [this] { return !answers_.empty() || has_ended(); });
  return std::exchange(answers_, {});
}

void Job::finish(const Answer& answer) {
  Held held = std::move(unanswered_.extract(answer.number).mapped());
  try {
    if (answer.kind != Answer::Kind::kPredicted) {
      throw SeriesError(
          answer.kind == Answer::Kind::kTooLarge ? SeriesStatus::kTooLarge : SeriesStatus::kFailed,
          answer.reason);
    }
    plan_->finish(answer.prediction, held.result);
  } catch (const SeriesError& error) {
    finish_badly(std::move(held), error);
    return;
  }
  unacknowledged_.push_back(std::move(held));
}

void Job::finish_badly(Held held, const SeriesError& error) {
  if (options_.on_error == "fail") {
    fail(ErrorCode::kBadSeries, "series ",
         held.key.empty() ? cat("number ", held.result.index + 1) : held.key, " is ",
         name_of(error.status()), ": ", error.what());
  }
  held.result = {held.result.index, error.status(), error.what(), held.result.freq};
  unacknowledged_.push_back(std::move(held));
}

ExchangeReply Job::make_reply() {
  ExchangeReply reply{.accepted = accepted_};
  int64_t bytes = 0;
  for (const Held& held : unacknowledged_) {
    if (bytes >= kReplyBytes) break;
    bytes += kBookkeepingBytes + plan_->result_bytes();
    reply.results.push_back(held.result);
  }
  const int64_t delivered = acknowledged_ + std::ssize(reply.results);
  sent_ = std::max(sent_, delivered);
  if (plan_ && delivered == total_) end(JobState::kCompleted, std::nullopt);

  reply.status = status();
  if (reply.status.error) {
    reply.results.clear();
    unacknowledged_.clear();
    unanswered_.clear();
    acknowledged_ = sent_;
  } else if (plan_) {
    constexpr int64_t kGuessedSeriesBytes = 64 * kKiB;
    reply.credit =
        divide_up(free_bytes(), accepted_ == 0 ? kGuessedSeriesBytes : accepted_bytes_ / accepted_);
  }
  return reply;
}

JobStatus Job::status() const {
  const CatalogueEntry& entry = fetch_->entry();
  const std::scoped_lock lock(mutex_);
  JobStatus status{format_job_id(id_), state_, entry.label(), error_};
  if (const auto bytes = fetch_->downloaded_bytes(); bytes && fetch_->is_under_way()) {
    status.progress = {cat("downloading ", entry.id), *bytes, entry.size_bytes()};
  }
  return status;
}

void Job::abort(const Error& error) {
  end(error.code() == ErrorCode::kCancelled ? JobState::kCancelled : JobState::kFailed, error);
}

void Job::end(JobState state, std::optional<Error> error) {
  const std::scoped_lock lock(mutex_);
  if (has_ended()) return;
  state_ = state;
  error_ = std::move(error);
  answers_.clear();
  pools_.cancel(id_);
  changed_.notify_all();
  // A bad series' message may quote its values, which logs must not hold.
  const bool may_quote = error_ && error_->code() != ErrorCode::kBadSeries;
  AINODE_LOG(INFO) << "[Inference]" << job_tag(format_job_id(id_)) << " " << name_of(state)
                   << " after " << seconds_since(opened_) << " s"
                   << (may_quote ? cat(": ", error_->what()) : "");
}

std::optional<double> Job::keep_time() {
  const double lease = Seconds(Milliseconds(options_.lease_ms)).count();
  const double pause_after = lease / 4;
  double silent = 0;
  {
    const std::scoped_lock lock(mutex_);
    if (calls_under_way_ == 0) silent = seconds_since(last_call_);
    if (silent >= pause_after && !std::exchange(paused_, true)) pools_.set_paused(id_, true);
  }
  if (silent >= lease) {
    // With the code that a call gets a moment later, so that a late client opens the job again.
    end(JobState::kCancelled, Error(ErrorCode::kUnknownJob, "its client fell silent"));
    return std::nullopt;
  }
  // A call may come at any time, and the job be due for a pause that long after it.
  double wait = silent < pause_after ? pause_after - silent : std::min(pause_after, lease - silent);
  if (options_.timeout) {
    const double left = *options_.timeout - seconds_since(opened_);
    if (left > 0) return std::min(wait, left);
    abort({ErrorCode::kDeadlineExceeded,
           cat("the call passed its timeout of ", *options_.timeout, " seconds")});
  }
  return wait;
}

void Job::on_running() {
  const std::scoped_lock lock(mutex_);
  state_ = std::max(state_, JobState::kRunning);
}

void Job::on_answer(Answer answer) {
  const std::scoped_lock lock(mutex_);
  if (has_ended()) return;
  answers_.push_back(std::move(answer));
  changed_.notify_all();
}

}  // namespace ainode
