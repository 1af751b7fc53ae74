#include "ainode/node/service/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include "ainode/common/base/model_name.h"

namespace ainode {
namespace {

using prometheus::Counter;
using prometheus::Family;
using prometheus::Histogram;
using prometheus::Labels;

Histogram::BucketBoundaries doubling(double first, int count) {
  Histogram::BucketBoundaries bounds(count, first);
  for (int i = 1; i < count; ++i) bounds[i] = 2 * bounds[i - 1];
  return bounds;
}

Labels pool_labels(const PoolStatus& pool) {
  return {{"model", pool.model}, {"device", pool.device}};
}
Labels pool_labels(const PoolOptions& pool) {
  return {{"model", pool.served_models()}, {"device", pool.device}};
}

Family<Counter>& counter(prometheus::Registry& registry, const char* name, const char* help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
}

Family<Histogram>& histogram(prometheus::Registry& registry, const char* name, const char* help) {
  return prometheus::BuildHistogram().Name(name).Help(help).Register(registry);
}

prometheus::Gauge& gauge(prometheus::Registry& registry, const char* name, const char* help,
                         const Labels& labels = {}) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add(labels);
}

// Replicas add up, so that pools which come and go leave no series behind.
void add_pool_gauges(prometheus::Registry& now, const PoolStatus& pool) {
  Labels labels = pool_labels(pool);
  const auto add = [&](const char* name, const char* help, int64_t value) {
    gauge(now, name, help, labels).Increment(static_cast<double>(value));
  };
  add("ainode_pool_budget_bytes", "What the workers may hold", pool.budget_bytes);
  add("ainode_pool_reserved_bytes", "What the schedulers have set aside", pool.reserved_bytes);
  add("ainode_pool_peak_bytes", "The most that the workers have held", pool.peak_bytes);
  add("ainode_pool_running_requests", "Requests admitted and not finished", pool.running);
  labels["state"] = pool.state;
  add("ainode_pools", "Pools by their state", 1);
  gauge(now, "ainode_waiting_requests", "Requests not yet admitted", {{"model", pool.model}})
      .Set(static_cast<double>(pool.waiting));
}

}  // namespace

struct Metrics::Families {
  prometheus::Registry all;
  Family<Counter>& jobs = counter(all, "ainode_jobs_total", "Jobs that have ended");
  Family<Counter>& series = counter(all, "ainode_series_total", "Series answered, by status");
  Family<Counter>& errors = counter(all, "ainode_errors_total", "Calls answered with an error");
  Family<Counter>& restarts = counter(all, "ainode_worker_restarts_total", "Workers lost");
  Family<Histogram>& queue_seconds =
      histogram(all, "ainode_job_queue_seconds", "From a job's opening to its first step");
  Family<Histogram>& run_seconds =
      histogram(all, "ainode_job_run_seconds", "From a job's first step to its end");
  Family<Histogram>& step_tokens = histogram(all, "ainode_step_tokens", "Tokens in a step");
  Family<Histogram>& step_requests = histogram(all, "ainode_step_requests", "Requests in a step");
  Family<Histogram>& step_seconds =
      histogram(all, "ainode_step_seconds", "The time of a step, or of a slice of one");
  prometheus::Gauge& connections = gauge(all, "ainode_connections", "Open connections");

  std::mutex mutex;
  // By status. Looking labels up for each series would cost more than a baseline's forecast.
  std::map<std::string, std::vector<Counter*>> series_by_model;  // Guarded by mutex.
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {}
Metrics::~Metrics() = default;

PoolEvents Metrics::pool_events() {
  return {
      .on_batch =
          [this](const PoolOptions& pool, int64_t tokens, int64_t requests) {
            const Labels labels = pool_labels(pool);
            families_->step_tokens.Add(labels, doubling(16, 13))
                .Observe(static_cast<double>(tokens));
            families_->step_requests.Add(labels, doubling(1, 11))
                .Observe(static_cast<double>(requests));
          },
      .on_device_time =
          [this](const PoolOptions& pool, double seconds) {
            families_->step_seconds.Add(pool_labels(pool), doubling(0.002, 13)).Observe(seconds);
          },
      .on_restart =
          [this](const PoolOptions& pool) {
            families_->restarts.Add(pool_labels(pool)).Increment();
          }};
}

void Metrics::count_job(const JobStatus& ended) {
  // A job with several models counts for its first.
  Labels labels = {{"model", std::string(model_id(ended.model))}};
  families_->queue_seconds.Add(labels, doubling(0.001, 18)).Observe(ended.queue_seconds);
  families_->run_seconds.Add(labels, doubling(0.004, 20)).Observe(ended.run_seconds);
  labels["state"] = name_of(ended.state);
  families_->jobs.Add(labels).Increment();
}

void Metrics::add_model(const std::string& model) {
  const std::scoped_lock lock(families_->mutex);
  std::vector<Counter*>& counters = families_->series_by_model[model];
  if (!counters.empty()) return;
  for (int i = 0; i <= static_cast<int>(SeriesStatus::kStopped); ++i) {
    counters.push_back(&families_->series.Add(
        {{"model", model}, {"status", std::string(name_of(static_cast<SeriesStatus>(i)))}}));
  }
  for (const JobState state : {JobState::kCompleted, JobState::kFailed, JobState::kCancelled})
    families_->jobs.Add({{"model", model}, {"state", std::string(name_of(state))}});
}

void Metrics::count_series(const std::string& model, SeriesStatus status) {
  add_model(model);
  const std::scoped_lock lock(families_->mutex);
  families_->series_by_model[model][static_cast<size_t>(status)]->Increment();
}

void Metrics::count_error(ErrorCode code) {
  families_->errors.Add({{"code", std::string(name_of(code))}}).Increment();
}

std::shared_ptr<void> Metrics::count_connection() {
  families_->connections.Increment();
  return {nullptr, [this](void*) { families_->connections.Decrement(); }};
}

std::string Metrics::render(const DispatcherStatus& pools, const JobTable& jobs) {
  prometheus::Registry now;
  gauge(now, "ainode_open_jobs", "Jobs not yet closed").Set(static_cast<double>(jobs.count()));
  gauge(now, "ainode_queued_bytes", "Series and results that the node holds")
      .Set(static_cast<double>(jobs.queued_bytes()));
  for (const DeviceStatus& device : pools.devices) {
    const Labels labels = {{"device", device.options.name}};
    gauge(now, "ainode_device_budget_bytes", "What the device's pools may hold", labels)
        .Set(static_cast<double>(device.options.memory_bytes));
    gauge(now, "ainode_device_reserved_bytes", "The sum of its pools' budgets", labels)
        .Set(static_cast<double>(device.reserved_bytes));
  }
  for (const PoolStatus& pool : pools.pools) {
    add_pool_gauges(now, pool);
    // A counter that starts at 1 shows no increase.
    families_->restarts.Add(pool_labels(pool));
  }
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(families_->all.Collect()) + serializer.Serialize(now.Collect());
}

}  // namespace ainode
