#include "ainode/node/pool/pool_manager.h"

#include "ainode/node/pool/dispatcher.h"

namespace ainode {

PoolManager::PoolManager(EventLoop& loop, DispatcherOptions options) : loop_(loop) {
  loop_.run([&] { dispatcher_ = std::make_unique<Dispatcher>(loop, std::move(options)); });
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
