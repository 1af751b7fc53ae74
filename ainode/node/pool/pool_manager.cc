#include "ainode/node/pool/pool_manager.h"

#include "ainode/common/os/gpu.h"
#include "ainode/node/pool/dispatcher.h"
#include "ainode/node/pool/worker_group.h"

namespace ainode {
namespace {

class RealEnvironment final : public PoolEnvironment {
 public:
  RealEnvironment(EventLoop& loop, WorkerOptions worker)
      : loop_(loop), worker_(std::move(worker)) {}

  Clock::time_point now() const override { return Clock::now(); }
  EventLoop::Subscription after(double seconds, EventLoop::Task task) override {
    return loop_.after(seconds, std::move(task));
  }
  void post(EventLoop::Task task) override { loop_.post(std::move(task)); }
  std::unique_ptr<WorkerHandle> start_worker(const std::vector<const DeviceOptions*>& devices,
                                             message::Load load,
                                             WorkerCallbacks callbacks) override {
    return std::make_unique<WorkerGroup>(loop_, worker_, devices, std::move(load),
                                         std::move(callbacks));
  }
  int64_t free_gpu_bytes(const DeviceOptions& gpu) const override {
    return gpu_free_bytes(gpu.gpu_uuid);
  }

 private:
  EventLoop& loop_;
  const WorkerOptions worker_;
};

}  // namespace

PoolManager::PoolManager(EventLoop& loop, DispatcherOptions options)
    : loop_(loop), environment_(std::make_unique<RealEnvironment>(loop, options.worker)) {
  loop_.run([&] { dispatcher_ = std::make_unique<Dispatcher>(*environment_, std::move(options)); });
}

PoolManager::~PoolManager() {
  loop_.run([this] { dispatcher_.reset(); });
}

void PoolManager::provide(LocalModel model) {
  loop_.post([this, model = std::move(model)] { dispatcher_->provide(model); });
}

void PoolManager::withhold(std::string model, Error error) {
  loop_.post([this, model = std::move(model), error = std::move(error)] {
    dispatcher_->withhold(model, error);
  });
}

std::future<void> PoolManager::load(LocalModel model, std::string device) {
  const auto ready = std::make_shared<std::promise<void>>();
  std::future<void> future = ready->get_future();
  loop_.post([this, ready, model = std::move(model), device = std::move(device)] {
    dispatcher_->load({model, device, std::move(*ready)});
  });
  return future;
}

void PoolManager::cancel_loads(std::string model) {
  loop_.post([this, model = std::move(model)] { dispatcher_->cancel_loads(model); });
}

void PoolManager::unload(int pool, std::string model) {
  loop_.post([this, pool, model = std::move(model)] { dispatcher_->unload(pool, model); });
}

void PoolManager::submit(Submission submission) {
  loop_.post([this, submission = std::move(submission)]() mutable {
    dispatcher_->submit(std::move(submission));
  });
}

void PoolManager::set_paused(JobId job, bool paused) {
  loop_.post([=, this] { dispatcher_->set_paused(job, paused); });
}

void PoolManager::cancel(JobId job) {
  loop_.post([=, this] { dispatcher_->cancel(job); });
}

DispatcherStatus PoolManager::status() const {
  DispatcherStatus status;
  loop_.run([&] { status = dispatcher_->status(); });
  return status;
}

void PoolManager::stop() {
  loop_.run([this] { dispatcher_->stop(); });
}

}  // namespace ainode
