#include "ainode/node/jobs/job.h"

#include <algorithm>
#include <array>
#include <thread>

#include "ainode/common/base/log.h"
#include "ainode/common/base/table.h"

namespace ainode {
namespace {

// Of preparing windows, between looks at the answers and the client's deadline.
constexpr double kSliceSeconds = 0.05;
constexpr Milliseconds kLongestWait(10'000);
// Between looks at whether other jobs have freed memory.
constexpr double kRoomGlanceSeconds = 0.01;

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

Job::Job(JobId id, JobSettings settings, CatalogueEntry model,
         std::shared_ptr<const ModelFetch> fetch, PoolManager& pools, MemoryBudget& node_memory,
         const OnSeries& on_series)
    : id_(id),
      settings_(std::move(settings)),
      model_(std::move(model)),
      fetch_(std::move(fetch)),
      pools_(pools),
      node_memory_(node_memory),
      on_series_(on_series),
      status_{.job_id = format_job_id(id),
              .model = settings_.operation == Operation::kInspect ? "" : model_.label(),
              .operation = std::string(name_of(settings_.operation)),
              .opened_at = std::chrono::system_clock::now().time_since_epoch() /
                           std::chrono::microseconds(1),
              .owner = settings_.owner,
              .user = settings_.user} {}

ExchangeReply Job::exchange(const ExchangeRequest& request) {
  const CallScope call(*this);
  const std::scoped_lock lock(exchange_mutex_);
  acknowledge(request);
  try {
    if (request.stop) stop();
    if (!is_stopped_ && !status().has_ended()) advance(request);
  } catch (const std::exception& error) {
    abort(as_error(error));
  }
  return make_reply(request);
}

void Job::acknowledge(const ExchangeRequest& request) {
  if (request.sequence < 0 || request.sequence > accepted_) {
    fail_invalid("sequence is {}, but the job has accepted {} series; send from there",
                 request.sequence, accepted_);
  }
  if (request.acknowledged < 0 || request.acknowledged > sent_) {
    fail_invalid("acknowledged is {}, but the job has sent {} results", request.acknowledged,
                 sent_);
  }
  const int64_t end = request.sequence + std::ssize(request.series);
  for (; acknowledged_ < request.acknowledged; ++acknowledged_) work_->acknowledge_first();
  if (is_stopped_) return;
  if ((total_ && end > *total_) || (request.end_of_input && end < total_.value_or(accepted_))) {
    fail_invalid("series were sent beyond the job's end_of_input");
  }
  if (request.end_of_input) total_ = end;
}

void Job::stop() {
  if (std::exchange(is_stopped_, true)) return;
  total_ = accepted_;
  pools_.cancel(id_);
  if (!work_) return;
  for (const Answer& answer : wait_for_answers({})) work_->finish(answer);
  work_->stop();
  publish_counts();
}

void Job::publish_counts() {
  const std::scoped_lock lock(mutex_);
  status_.series = accepted_;
  status_.answered = work_->finished();
}

void Job::advance(const ExchangeRequest& request) {
  const Clock::time_point deadline =
      Clock::now() + std::clamp(request.max_wait, Milliseconds(0), kLongestWait);
  if (SeriesRules& rules = settings_.rules;
      rules.sums_events() && !rules.input_end && accepted_ == 0 && request.end_of_input) {
    rules.input_end = find_input_end(request.series, rules.timeline);
  }
  if (!wait_for_model(deadline)) return;
  const int64_t repeated = std::min(accepted_ - request.sequence, std::ssize(request.series));
  std::span<const Series> offered = request.series.subspan(repeated);
  while (true) {
    work_a_slice(offered);
    if (offered.empty()) work_->expect(total_ == accepted_ ? 0 : request.next_series_bytes);
    const bool awaits_room = work_->awaits_room();
    const bool is_idle = !work_->has_results() && !work_->can_start_window();
    Clock::time_point wait_until;
    if (is_idle && work_->awaits_answers()) wait_until = deadline;
    if (is_idle && awaits_room)
      wait_until = std::min(deadline, seconds_from_now(kRoomGlanceSeconds));
    for (const Answer& answer : wait_for_answers(wait_until)) work_->finish(answer);
    publish_counts();
    const bool has_work = work_->can_start_window() || work_->awaits_answers() || awaits_room;
    // A client that waits to send a series should hear at once that it may.
    const bool may_send = awaits_room && offered.empty() && work_->credit() > 0;
    if (!has_work || may_send || work_->has_results() || Clock::now() >= deadline || status().error)
      return;
  }
}

bool Job::wait_for_model(Clock::time_point deadline) {
  if (work_) return true;
  // In slices, since an abort does not wake the wait.
  while (fetch_ && local_model_ == nullptr) {
    local_model_ = fetch_->wait_until(std::min(deadline, seconds_from_now(0.1)));
    if (local_model_ == nullptr && (Clock::now() >= deadline || status().error)) return false;
  }
  if (!model_.is_pinned()) {
    const std::scoped_lock lock(mutex_);
    status_.model = formatted("{}@{}", model_.id, local_model_->revision);
  }
  work_ = std::make_unique<JobWork>(settings_, model_, fetch_ ? local_model_->spec : nullptr,
                                    node_memory_, [this](SeriesStatus status) {
                                      if (settings_.operation != Operation::kInspect)
                                        on_series_(model_.id, status);
                                    });
  return true;
}

// Windows that wait come before new series, which would take their room.
void Job::work_a_slice(std::span<const Series>& offered) {
  const Clock::time_point end = seconds_from_now(kSliceSeconds);
  std::vector<NumberedRequest> requests;
  work_->start_windows(end, requests);
  for (; !offered.empty() && work_->accept(offered.front(), accepted_);
       offered = offered.subspan(1)) {
    ++accepted_;
    work_->start_windows(end, requests);
  }
  const std::scoped_lock lock(mutex_);
  if (!fetch_ && accepted_ > 0) reach(JobState::kRunning);
  if (status_.has_ended() || requests.empty()) return;
  pools_.submit(
      {id_, weak_from_this(), *local_model_, std::move(requests), settings_.wants_partials});
}

std::vector<Answer> Job::wait_for_answers(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, deadline, [this] { return !answers_.empty() || status_.has_ended(); });
  return std::exchange(answers_, {});
}

ExchangeReply Job::make_reply(const ExchangeRequest& request) {
  ExchangeReply reply{.accepted = accepted_};
  if (work_) {
    reply.results = work_->first_results(request.reply_has_room);
    reply.partial_results = work_->take_partials(request.reply_has_room);
    // With no room for a reply, the client would call again at once.
    if (reply.results.empty() && reply.partial_results.empty() && work_->has_results())
      std::this_thread::sleep_for(Seconds(kRoomGlanceSeconds));
  }
  const int64_t delivered = acknowledged_ + std::ssize(reply.results);
  sent_ = std::max(sent_, delivered);
  if ((work_ || is_stopped_) && delivered == total_) end(JobState::kCompleted, std::nullopt);

  reply.status = status();
  if (reply.status.error) {
    reply.results.clear();
    reply.partial_results.clear();
    work_.reset();
    acknowledged_ = sent_;
  } else if (work_ && !is_stopped_) {
    reply.credit = work_->credit();
  }
  return reply;
}

JobStatus Job::status() const {
  const std::scoped_lock lock(mutex_);
  JobStatus status = status_;
  const Clock::time_point end = ended_.value_or(Clock::now());
  status.queue_seconds = Seconds(started_.value_or(end) - opened_).count();
  status.run_seconds = Seconds(end - started_.value_or(end)).count();
  if (fetch_) status.progress = fetch_->progress();
  return status;
}

void Job::abort(const Error& error) {
  end(error.code() == ErrorCode::kCancelled ? JobState::kCancelled : JobState::kFailed, error);
}

void Job::reach(JobState state) {
  if (state <= status_.state) return;
  status_.state = state;
  status_.queue_position.reset();
  if (state == JobState::kRunning) started_ = Clock::now();
  if (status_.has_ended()) ended_ = Clock::now();
}

void Job::end(JobState state, const std::optional<Error>& error) {
  const std::scoped_lock lock(mutex_);
  if (status_.has_ended()) return;
  reach(state);
  status_.error = error;
  answers_.clear();
  pools_.cancel(id_);
  changed_.notify_all();
  // A bad series' message may quote its values, which logs must not hold.
  const bool may_quote = error && error->code() != ErrorCode::kBadSeries;
  AINODE_LOG(INFO) << "[Inference]" << job_tag(format_job_id(id_)) << " " << name_of(state)
                   << " after " << seconds_since(opened_) << " s"
                   << (may_quote ? formatted(": {}", printable(error->what())) : "");
}

std::optional<double> Job::keep_time() {
  const double lease = Seconds(Milliseconds(settings_.lease_ms)).count();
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
  if (settings_.timeout_seconds) {
    const double left = *settings_.timeout_seconds - seconds_since(opened_);
    if (left > 0) return std::min(wait, left);
    abort({ErrorCode::kDeadlineExceeded, formatted("the call passed its timeout of {:.12g} seconds",
                                                   *settings_.timeout_seconds)});
  }
  return wait;
}

void Job::on_queued(int64_t position) {
  const std::scoped_lock lock(mutex_);
  reach(JobState::kQueued);
  if (status_.state == JobState::kQueued) status_.queue_position = position;
}

void Job::on_running() {
  const std::scoped_lock lock(mutex_);
  reach(JobState::kRunning);
}

void Job::on_batch(int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  status_.peak_bytes = std::max(status_.peak_bytes, bytes);
}

void Job::on_answer(Answer answer) {
  const std::scoped_lock lock(mutex_);
  if (status_.has_ended()) return;
  // A partial answer is superseded, so a slow client costs no memory.
  if (settings_.wants_partials)
    std::erase_if(answers_, [&](const Answer& earlier) { return earlier.number == answer.number; });
  answers_.push_back(std::move(answer));
  changed_.notify_all();
}

}  // namespace ainode
