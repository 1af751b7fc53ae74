#include <condition_variable>
#include <mutex>
#include <thread>

#include "ainode/common/os/gpu.h"
#include "ainode/common/os/machine.h"
#include "ainode/node/pool/pool_manager.h"
#include "ainode/worker/models/families.h"
#include "bench/gpu_driver/timing.h"

namespace ainode::bench {
namespace {

// Hands a job's answers over from the event loop, a batch at a time.
class Inbox final : public AnswerSink {
 public:
  explicit Inbox(EventLoop& loop) : loop_(loop) {}

  void on_queued(int64_t /*position*/) override {}
  void on_running() override {}
  void on_batch(int64_t /*bytes*/) override {}
  void on_failure(const Error& error) override {
    on_answer({.kind = Answer::Kind::kFailed, .reason = error.what()});
  }
  void on_answer(Answer answer) override {
    const std::scoped_lock lock(mutex_);
    answers_.push_back(std::move(answer));
    if (answers_.size() == 1) arrived_.notify_one();
  }

  std::vector<Answer> take(bool awaits_the_batch) {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [this] { return !answers_.empty(); });
    lock.unlock();
    if (awaits_the_batch) loop_.run([] {});
    lock.lock();
    return std::exchange(answers_, {});
  }

 private:
  EventLoop& loop_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<Answer> answers_;
};

// The most by which the GPU's free memory falls, as the driver sees it and not as the worker does.
class MemoryWatch {
 public:
  explicit MemoryWatch(const std::string& uuid)
      : thread_([this, uuid, before = gpu_free_bytes(uuid)](const std::stop_token& stop) {
          for (; !stop.stop_requested(); std::this_thread::sleep_for(Milliseconds(20)))
            most_bytes_ = std::max(most_bytes_.load(), before - gpu_free_bytes(uuid));
        }) {}
  int64_t most_bytes() const { return most_bytes_; }

 private:
  std::atomic<int64_t> most_bytes_ = 0;
  std::jthread thread_;
};

json run(const Workload& workload, const LocalModel& model, EventLoop& loop, PoolManager& pools) {
  static JobId last_job = 0;
  const JobId job = ++last_job;
  const auto inbox = std::make_shared<Inbox>(loop);
  const int64_t count = std::ssize(workload.series);
  int64_t submitted = 0;
  const auto submit = [&](int64_t more) {
    std::vector<NumberedRequest> requests;
    for (const int64_t end = submitted + more; submitted < end; ++submitted) {
      const std::vector<double>& values = workload.series[submitted % count];
      requests.push_back(
          {submitted,
           {{.context_length = std::ssize(values), .horizon = workload.horizon}, values}});
    }
    pools.submit({job, inbox, model, std::move(requests)});
  };

  std::map<int64_t, std::vector<double>> medians;
  const int64_t compared = workload.compared_series();
  Meter meter(workload.seconds);
  submit(count);
  while (!meter.is_over() || std::ssize(medians) < compared) {
    const std::vector<Answer> answers = inbox->take(/*awaits_the_batch=*/!workload.is_lone());
    for (const Answer& answer : answers) {
      if (answer.kind != Answer::Kind::kPredicted) fail(ErrorCode::kInternal, "{}", answer.reason);
      if (answer.number >= compared) continue;
      const auto median =
          answer.prediction.begin() + std::ssize(model.spec->levels) / 2 * workload.horizon;
      medians[answer.number].assign(median, median + workload.horizon);
    }
    meter.count(std::ssize(answers));
    submit(std::ssize(answers));
  }
  pools.cancel(job);
  json forecasts = json::array();
  for (const auto& [number, values] : medians) forecasts.push_back(values);
  return {{"series_per_second", meter.series_per_second()},
          {"milliseconds", meter.median_milliseconds()},
          {"forecasts", forecasts}};
}

}  // namespace

json time_worker(const json& request) {
  const std::vector<Gpu> gpus = visible_gpus();
  if (gpus.empty()) fail_invalid("there is no GPU; --device cpu rehearses without one");
  const std::string folder = request.at("model");
  const LocalModel model{"model", folder, read_model_spec(folder)};
  const Precision precision =
      request.at("precision") == "bfloat16" ? Precision::kBfloat16 : Precision::kFloat32;
  const DeviceOptions gpu{"cuda:0", allowed_cores(), gpus[0].memory_bytes, gpus[0].uuid};
  const int64_t budget_bytes =
      request.value("budget_bytes", default_pool_bytes(model.spec->weight_bytes(), gpu));
  const auto ignore = [](auto&&...) {};

  const MemoryWatch watch(gpu.gpu_uuid);
  EventLoop loop;
  PoolManager pools(loop, {.devices = {gpu},
                           .pools = {{.model = model.id,
                                      .device = gpu.name,
                                      .memory_bytes = budget_bytes,
                                      .precision = precision}},
                           .worker = {.cuda_program = request.at("program")},
                           .events = {ignore, ignore, ignore}});
  pools.load(model, "").get();
  json measured;
  for (const json& description : request.at("workloads")) {
    const Workload workload(description);
    measured[workload.name] = run(workload, model, loop, pools);
  }
  const PoolStatus pool = pools.status().pools.at(0);
  measured["pool"] = {{"budget_bytes", budget_bytes},
                      {"peak_bytes", pool.peak_bytes},
                      {"driver_peak_bytes", watch.most_bytes()},
                      {"max_step_tokens", pool.max_step_tokens},
                      {"restarts", pool.restarts},
                      {"message", pool.message}};
  pools.stop();
  return measured;
}

}  // namespace ainode::bench
