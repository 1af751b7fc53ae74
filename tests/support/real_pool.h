#pragma once

#include <map>
#include <mutex>

#include "ainode/common/os/paths.h"
#include "ainode/node/pool/pool_manager.h"
#include "tests/support/files.h"

namespace ainode::test {

// One pool with real workers and no node around it. With several devices, it is split across them.
class RealPool {
 public:
  RealPool(LocalModel model, const std::vector<DeviceOptions>& devices,
           Precision precision = Precision::kFloat32)
      : model_(std::move(model)), pools_(loop_, options_for(model_.id, devices, precision)) {}
  ~RealPool() { pools_.stop(); }

  // As one job.
  void submit(std::span<const Request> requests) {
    std::vector<NumberedRequest> numbered;
    for (const Request& request : requests) numbered.push_back({submitted_++, request});
    pools_.submit({++last_job_, inbox_, model_, std::move(numbered)});
  }
  // False if they do not come, or a job fails.
  bool await_answers(size_t count) const {
    return eventually([&] { return inbox_->are_at_least(count); }, 200) &&
           !inbox_->by_number.contains(Inbox::kFailure);
  }
  // In the order of submission, once all have come.
  const Prediction& answer(int64_t number) const { return inbox_->by_number.at(number); }
  PoolStatus status() { return pools_.status().pools.at(0); }

 private:
  struct Inbox final : AnswerSink {
    static constexpr int64_t kFailure = -1;

    void on_queued(int64_t) override {}
    void on_running() override {}
    void on_batch(int64_t) override {}
    void on_failure(const Error& error) override {
      on_answer({.number = kFailure, .reason = error.what()});
    }
    void on_answer(Answer answer) override {
      const std::scoped_lock lock(mutex);
      EXPECT_EQ(answer.reason, "");
      EXPECT_TRUE(by_number.emplace(answer.number, std::move(answer.prediction)).second);
    }
    bool are_at_least(size_t count) {
      const std::scoped_lock lock(mutex);
      return by_number.size() >= count || by_number.contains(kFailure);
    }

    std::mutex mutex;
    std::map<int64_t, Prediction> by_number;
  };

  static DispatcherOptions options_for(const std::string& model,
                                       const std::vector<DeviceOptions>& devices,
                                       Precision precision) {
    std::vector<std::string> names;
    names.reserve(devices.size());
    for (const DeviceOptions& device : devices) names.push_back(device.name);
    const std::string worker = installed_file("libexec/ainode-worker");
    return {.devices = devices,
            .pools = {{.model = model,
                       .device = join(names, ","),
                       .memory_bytes = devices[0].memory_bytes,
                       .max_step_tokens = 300,
                       .precision = precision}},
            .worker = {worker, worker},
            .events = {[](auto&&...) {}, [](auto&&...) {}, [](auto&&...) {}}};
  }

  LocalModel model_;
  std::shared_ptr<Inbox> inbox_ = std::make_shared<Inbox>();
  int64_t submitted_ = 0;
  JobId last_job_ = 0;
  EventLoop loop_;
  PoolManager pools_;
};

}  // namespace ainode::test
