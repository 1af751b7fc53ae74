#include "ainode/node/jobs/job_table.h"

#include <algorithm>

#include "ainode/common/os/machine.h"
#include "ainode/node/operations/auto_ensemble.h"
#include "ainode/node/operations/forecaster.h"

namespace ainode {
namespace {

constexpr size_t kClosedJobsKept = 100;
// For one job. They prepare more series than a GPU can forecast.
constexpr int kMostThreads = 8;
constexpr std::string_view kCancelledByOperator = "an operator cancelled the job";

[[noreturn]] void fail_unknown(const std::string& id) {
  fail(ErrorCode::kUnknownJob,
       "the node has no job '{}': the id is wrong, the job was closed, its lease ran out, or the "
       "node restarted",
       shorten(id, 64));
}

std::vector<Job::Model> models_of_auto(const JobSettings& settings) {
  // No other model could stand in for the lead there.
  const bool needs_lead =
      !settings.rules.covariate_names.empty() || !settings.options.group_cols.empty();
  std::vector<Job::Model> models;
  for (const std::string_view id : AutoEnsemble::model_ids(settings)) {
    models.push_back({.entry = built_in_model(id),
                      .is_for_auto = true,
                      .is_optional = id != kAutoLead || !needs_lead});
  }
  return models;
}

// Enough to keep a model's pools busy, and little enough that several jobs share the node's room.
int64_t bytes_per_job(const JobTableOptions& options) {
  constexpr int64_t kBytesPerPool = 16 * kMiB;
  return std::max(kBytesPerPool, std::min(kBytesPerPool * options.pools_per_model,
                                          options.limits.max_queued_bytes / 4));
}

}  // namespace

JobTable::JobTable(JobTableOptions options, EventLoop& loop, Registry& registry, PoolManager& pools)
    : options_(std::move(options)),
      loop_(loop),
      registry_(registry),
      pools_(pools),
      memory_(options_.limits.max_queued_bytes),
      threads_(std::min(useful_threads(allowed_cores()), kMostThreads) - 1) {}

JobTable::~JobTable() {
  abort_all({ErrorCode::kUnavailable, "the node stopped"});
  // On the loop, so that no pool is in the middle of a call to one of them.
  loop_.run([this] {
    timers_.clear();
    jobs_.clear();
  });
}

CatalogueEntry JobTable::find_model(const std::string& name) const {
  CatalogueEntry model = registry_.catalogue().find(name);
  if (refused_models_.contains(model.id)) {
    fail(ErrorCode::kUnknownModel, "the model '{}' is being removed", model.id);
  }
  return model;
}

void JobTable::require_usable(const std::string& model) const {
  const std::scoped_lock lock(mutex_);
  find_model(model);
}

std::shared_ptr<Job> JobTable::open(const JobOptions& options) {
  JobSettings settings(options, options_.limits);
  const std::scoped_lock lock(mutex_);
  std::vector<CatalogueEntry> entries;
  for (const std::string& name : settings.model_names(options_.default_model))
    entries.push_back(find_model(name));
  if (settings.runs_a_model()) require_suitable(settings, entries);
  if (draining_) fail(ErrorCode::kUnavailable, "the node is stopping; try again once it is back");
  if (std::ssize(jobs_) >= options_.limits.max_jobs) {
    fail(ErrorCode::kResourceExhausted,
         "the node has {} jobs open; try again later, or raise max_jobs under [limits]{}",
         jobs_.size(), kInTheConfig);
  }
  // Random, so that an id from before a restart finds no job.
  const JobId number = std::uniform_int_distribution<JobId>()(random_);
  const std::string id = format_job_id(number);
  std::vector<Job::Model> models;
  for (CatalogueEntry& entry : entries) {
    if (entry.kind == CatalogueEntry::Kind::kAuto) {
      models = models_of_auto(settings);
    } else {
      models.emplace_back(std::move(entry));
    }
  }
  for (Job::Model& model : models) {
    if (model.entry.kind != CatalogueEntry::Kind::kBaseline)
      model.fetch = registry_.fetch(model.entry);
  }
  auto job = std::make_shared<Job>(
      number, std::move(settings), std::move(models),
      Job::Surroundings{pools_, memory_, threads_, options_.on_series, bytes_per_job(options_)});
  jobs_.emplace(id, job);
  loop_.post([this, id] { keep_time(id); });
  return job;
}

JobStatus JobTable::run(const JobOptions& options, std::span<SeriesGroup> groups,
                        const std::function<void(const SeriesResult&)>& on_result,
                        const std::function<void()>& on_wait) {
  const std::shared_ptr<Job> job = open(options);
  const std::shared_ptr<void> closing(nullptr,
                                      [&](void* /*none*/) { close(job->status().job_id); });
  ExchangeRequest next{.end_of_input = true, .max_wait = Milliseconds(100)};
  while (true) {
    next.groups = groups.subspan(next.sequence);
    const ExchangeReply reply = job->exchange(next);
    if (reply.status.error) throw Error(*reply.status.error);
    for (const GroupRunner::Result& result : reply.results) on_result(*result);
    if (reply.status.state == JobState::kCompleted) return reply.status;
    on_wait();
    next.sequence = reply.accepted;
    next.acknowledged += std::ssize(reply.results);
  }
}

std::shared_ptr<Job> JobTable::look_up(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : found->second;
}

JobStatus JobTable::closed_status(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(closed_, id, &JobStatus::job_id);
  if (found == closed_.end()) fail_unknown(id);
  return *found;
}

std::shared_ptr<Job> JobTable::find(const std::string& id) const {
  if (std::shared_ptr<Job> job = look_up(id)) return job;
  // A client opens an unknown job again, which must not undo a cancel.
  const std::optional<Error> error = closed_status(id).error;
  if (error && error->what() == kCancelledByOperator) throw Error(*error);
  fail_unknown(id);
}

JobStatus JobTable::status(const std::string& id) const {
  const std::shared_ptr<Job> job = look_up(id);
  return job ? job->status() : closed_status(id);
}

JobStatus JobTable::cancel(const std::string& id) const {
  if (const std::shared_ptr<Job> job = look_up(id))
    job->abort({ErrorCode::kCancelled, std::string(kCancelledByOperator)});
  return status(id);
}

std::vector<JobStatus> JobTable::list() const {
  const std::scoped_lock lock(mutex_);
  std::vector<JobStatus> all(closed_.begin(), closed_.end());
  for (const auto& [id, job] : jobs_) all.push_back(job->status());
  std::ranges::sort(all, {}, &JobStatus::opened_at);
  return all;
}

void JobTable::remove(const std::string& id) {
  // Declared first, so that the job's memory is freed outside the lock.
  std::shared_ptr<Job> job;
  const std::scoped_lock lock(mutex_);
  auto node = jobs_.extract(id);
  if (node.empty()) return;
  job = std::move(node.mapped());
  last_activity_ = Clock::now();
  if (closed_.size() == kClosedJobsKept) closed_.pop_front();
  options_.on_closed(closed_.emplace_back(job->status()));
}

void JobTable::close(const std::string& id) {
  const std::shared_ptr<Job> job = look_up(id);
  if (!job) return;
  job->abort({ErrorCode::kCancelled, "its client closed it"});
  remove(id);
  loop_.post([this, id] { timers_.erase(id); });
}

void JobTable::keep_time(const std::string& id) {
  const std::shared_ptr<Job> job = look_up(id);
  if (const std::optional<double> seconds = job ? job->keep_time() : std::nullopt) {
    timers_[id] = loop_.after(*seconds, [this, id] { keep_time(id); });
  } else {
    remove(id);
    timers_.erase(id);
  }
}

bool JobTable::is_under_way(const std::string& id) const {
  const std::shared_ptr<Job> job = look_up(id);
  return job && !job->status().has_ended();
}

std::shared_ptr<void> JobTable::refuse_model(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  return {nullptr, [this, place = refused_models_.insert(id)](void* /*none*/) {
            const std::scoped_lock releasing(mutex_);
            refused_models_.erase(place);
          }};
}

std::shared_ptr<void> JobTable::keep_awake() {
  const std::scoped_lock lock(mutex_);
  ++keeping_awake_;
  return {nullptr, [this](void* /*none*/) {
            const std::scoped_lock releasing(mutex_);
            --keeping_awake_;
            last_activity_ = Clock::now();
          }};
}

bool JobTable::drain() {
  const std::scoped_lock lock(mutex_);
  return !std::exchange(draining_, true);
}

bool JobTable::drain_if_idle(double seconds) {
  const std::scoped_lock lock(mutex_);
  draining_ = draining_ ||
              (jobs_.empty() && keeping_awake_ == 0 && seconds_since(last_activity_) >= seconds);
  return draining_;
}

bool JobTable::is_draining() const {
  const std::scoped_lock lock(mutex_);
  return draining_;
}

void JobTable::abort_all(const Error& error) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, job] : jobs_) job->abort(error);
}

int64_t JobTable::count() const {
  const std::scoped_lock lock(mutex_);
  return std::ssize(jobs_);
}

}  // namespace ainode
