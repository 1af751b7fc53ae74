#include "ainode/node/jobs/job.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <thread>

#include "ainode/common/base/log.h"
#include "ainode/common/base/model_name.h"
#include "ainode/common/base/table.h"

namespace ainode {
namespace {

// Of preparing windows, between looks at the answers and the client's deadline.
constexpr double kSliceSeconds = 0.05;
constexpr int64_t kUsualLeaseMs = 60'000;
constexpr Milliseconds kLongestWait(10'000);
// Between looks at whether other jobs have freed memory.
constexpr double kRoomGlanceSeconds = 0.01;

std::string label_of(std::span<const Job::Model> models) {
  if (!models.empty() && models.front().is_for_auto) return built_in_model(kAuto).label();
  return join(models | std::views::transform([](const auto& each) { return each.entry.label(); }),
              ",");
}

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
    if (std::exchange(job_.paused_, false)) job_.around_.pools.set_paused(job_.id_, false);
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

Job::Job(JobId id, JobSettings settings, std::vector<Model> models, Surroundings around)
    : id_(id),
      settings_(std::move(settings)),
      models_(std::move(models)),
      around_(around),
      status_{.job_id = format_job_id(id),
              .model = label_of(models_),
              .operation = std::string(settings_.function.name),
              .opened_at = std::chrono::system_clock::now().time_since_epoch() /
                           std::chrono::microseconds(1),
              .owner = settings_.options.owner.value_or(""),
              .user = settings_.options.user} {}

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
  const int64_t end = request.sequence + std::ssize(request.groups);
  for (; acknowledged_ < request.acknowledged; ++acknowledged_) runner_->acknowledge_first();
  if (is_stopped_) return;
  if ((total_ && end > *total_) || (request.end_of_input && end < total_.value_or(accepted_))) {
    fail_invalid("series were sent beyond the job's end_of_input");
  }
  if (request.end_of_input) total_ = end;
}

void Job::stop() {
  if (std::exchange(is_stopped_, true)) return;
  total_ = accepted_;
  around_.pools.cancel(id_);
  if (!runner_) return;
  for (Answer& answer : wait_for_answers({})) runner_->deliver(std::move(answer));
  runner_->stop();
  publish_counts();
}

void Job::publish_counts() {
  const std::scoped_lock lock(mutex_);
  status_.series = accepted_;
  status_.answered = runner_->finished();
}

void Job::advance(const ExchangeRequest& request) {
  const Clock::time_point deadline =
      Clock::now() + std::clamp(request.max_wait, Milliseconds(0), kLongestWait);
  if (SeriesRules& rules = settings_.rules;
      rules.sums_events() && !rules.input_end && accepted_ == 0 && request.end_of_input) {
    rules.input_end = find_input_end(request.groups, rules.timeline);
  }
  if (!wait_for_models(deadline)) return;
  const int64_t repeated = std::min(accepted_ - request.sequence, std::ssize(request.groups));
  std::span<SeriesGroup> offered = request.groups.subspan(repeated);
  while (true) {
    work_a_slice(offered);
    if (offered.empty()) runner_->expect(total_ == accepted_ ? 0 : request.next_series_bytes);
    const bool awaits_room = runner_->awaits_room();
    const bool is_idle = !runner_->has_results() && !runner_->can_work();
    Clock::time_point wait_until;
    if (is_idle && runner_->awaits_answers()) wait_until = deadline;
    if (is_idle && awaits_room)
      wait_until = std::min(deadline, seconds_from_now(kRoomGlanceSeconds));
    for (Answer& answer : wait_for_answers(wait_until)) runner_->deliver(std::move(answer));
    publish_counts();
    const bool has_work = runner_->can_work() || runner_->awaits_answers() || awaits_room;
    // A client that waits to send a series should hear at once that it may.
    const bool may_send = awaits_room && offered.empty() && runner_->credit() > 0;
    if (!has_work || may_send || runner_->has_results() || Clock::now() >= deadline ||
        status().error)
      return;
  }
}

bool Job::wait_for_model(const Model& model, Clock::time_point deadline) try {
  const LocalModel* local = nullptr;
  // In slices, since an abort does not wake the wait.
  while (model.fetch && local == nullptr) {
    local = model.fetch->wait_until(std::min(deadline, seconds_from_now(0.1)));
    if (local == nullptr && (Clock::now() >= deadline || status().error)) return false;
  }
  const CatalogueEntry& entry = model.entry;
  // A first download may have settled the revision.
  chosen_.push_back(
      {entry.id,
       local == nullptr || entry.is_pinned() ? entry.label() : entry.id + "@" + local->revision,
       local != nullptr ? local->spec : nullptr, model.is_for_auto});
  local_models_.push_back(local);
  return true;
} catch (const Error& error) {
  if (!model.is_optional || error.code() == ErrorCode::kCancelled) throw;
  const std::string note = formatted(
      "auto goes without {0}, which could not be fetched (`ainode model pull {0}` says why)",
      model.entry.id);
  std::string& notes = settings_.note;
  if (notes.find(note) == std::string::npos) notes += (notes.empty() ? "" : "; ") + note;
  return true;
}

bool Job::wait_for_models(Clock::time_point deadline) {
  if (runner_) return true;
  for (; models_awaited_ < models_.size(); ++models_awaited_) {
    if (!wait_for_model(models_[models_awaited_], deadline)) return false;
  }
  std::string labels = !chosen_.empty() && chosen_.front().is_for_auto
                           ? label_of(models_)
                           : join(chosen_ | std::views::transform(&ChosenModel::label), ",");
  std::vector<std::string> ids;
  for (const std::string_view id : model_ids(labels)) {
    if (!id.empty()) ids.emplace_back(id);
  }
  const auto count_series = [this, ids](SeriesStatus status) {
    for (const std::string& id : ids) around_.on_series(id, status);
  };
  runner_ = std::make_unique<GroupRunner>(
      settings_, chosen_, around_.memory, around_.job_bytes, around_.threads,
      GroupRunner::Callbacks{std::bind_front(&Job::submit, this), count_series});
  const std::scoped_lock lock(mutex_);
  status_.model = std::move(labels);
  return true;
}

// Groups that are under way come before new ones, which would take their room.
void Job::work_a_slice(std::span<SeriesGroup>& offered) {
  const Clock::time_point end = seconds_from_now(kSliceSeconds);
  runner_->work(end);
  for (int64_t before = -1; before != accepted_;) {
    before = accepted_;
    for (; !offered.empty() && runner_->accept(offered.front(), accepted_);
         offered = offered.subspan(1))
      ++accepted_;
    if (before != accepted_) runner_->work(end);
  }
  const std::scoped_lock lock(mutex_);
  if (accepted_ > 0 && std::ranges::count(models_, nullptr, &Model::fetch) == std::ssize(models_))
    reach(JobState::kRunning);
}

void Job::submit(size_t model, std::vector<NumberedRequest> requests) {
  const std::scoped_lock lock(mutex_);
  if (status_.has_ended() || is_stopped_) return;
  around_.pools.submit({id_, weak_from_this(), *local_models_[model], std::move(requests),
                        settings_.options.partial_results.value_or(false)});
}

std::vector<Answer> Job::wait_for_answers(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, deadline, [this] { return !answers_.empty() || status_.has_ended(); });
  return std::exchange(answers_, {});
}

ExchangeReply Job::make_reply(const ExchangeRequest& request) {
  ExchangeReply reply{.accepted = accepted_};
  if (runner_) {
    reply.results = runner_->first_results(request.reply_has_room);
    reply.partial_results = runner_->take_partials(request.reply_has_room);
    // With no room for a reply, the client would call again at once.
    if (reply.results.empty() && reply.partial_results.empty() && runner_->has_results())
      std::this_thread::sleep_for(Seconds(kRoomGlanceSeconds));
  }
  const int64_t delivered = acknowledged_ + std::ssize(reply.results);
  sent_ = std::max(sent_, delivered);
  if ((runner_ || is_stopped_) && delivered == total_) end(JobState::kCompleted, std::nullopt);

  reply.status = status();
  if (reply.status.error) {
    reply.results.clear();
    reply.partial_results.clear();
    runner_.reset();
    acknowledged_ = sent_;
  } else if (runner_ && !is_stopped_) {
    reply.credit = runner_->credit();
  }
  return reply;
}

JobStatus Job::status() const {
  const std::scoped_lock lock(mutex_);
  JobStatus status = status_;
  const Clock::time_point end = ended_.value_or(Clock::now());
  status.queue_seconds = Seconds(started_.value_or(end) - opened_).count();
  status.run_seconds = Seconds(end - started_.value_or(end)).count();
  for (const Model& model : models_) {
    if (model.fetch && !status.progress) status.progress = model.fetch->progress();
  }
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
  around_.pools.cancel(id_);
  changed_.notify_all();
  // A bad series' message may quote its values, which logs must not hold.
  const bool may_quote = error && error->code() != ErrorCode::kBadSeries;
  AINODE_LOG(INFO) << "[Inference]" << job_tag(format_job_id(id_)) << " " << name_of(state)
                   << " after " << seconds_since(opened_) << " s"
                   << (may_quote ? formatted(": {}", printable(error->what())) : "");
}

std::optional<double> Job::keep_time() {
  const double lease =
      Seconds(Milliseconds(settings_.options.lease_ms.value_or(kUsualLeaseMs))).count();
  const double pause_after = lease / 4;
  double silent = 0;
  {
    const std::scoped_lock lock(mutex_);
    if (calls_under_way_ == 0) silent = seconds_since(last_call_);
    if (silent >= pause_after && !std::exchange(paused_, true)) around_.pools.set_paused(id_, true);
  }
  if (silent >= lease) {
    // With the code that a call gets a moment later, so that a late client opens the job again.
    end(JobState::kCancelled, Error(ErrorCode::kUnknownJob, "its client fell silent"));
    return std::nullopt;
  }
  // A call may come at any time, and the job be due for a pause that long after it.
  double wait = silent < pause_after ? pause_after - silent : std::min(pause_after, lease - silent);
  if (settings_.options.timeout) {
    const double left = *settings_.options.timeout - seconds_since(opened_);
    if (left > 0) return std::min(wait, left);
    abort({ErrorCode::kDeadlineExceeded, formatted("the call passed its timeout of {:.12g} seconds",
                                                   *settings_.options.timeout)});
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
  if (settings_.options.partial_results == true)
    std::erase_if(answers_, [&](const Answer& earlier) { return earlier.number == answer.number; });
  answers_.push_back(std::move(answer));
  if (answers_.size() == 1) changed_.notify_all();
}

}  // namespace ainode
