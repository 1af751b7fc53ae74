#include "ainode/pool/pools.h"

#include "ainode/pool/dispatcher.h"

namespace ainode {

Pools::Pools(EventLoop& loop, PoolsOptions options) : loop_(loop) {
  loop_.run([&] { dispatcher_ = std::make_unique<Dispatcher>(loop, std::move(options)); });
}

Pools::~Pools() {
  loop_.run([this] { dispatcher_.reset(); });
}

void Pools::provide(LocalModel model) {
  loop_.post([this, model = std::move(model)] { dispatcher_->provide(model); });
}

void Pools::withhold(std::string model, Error error) {
  loop_.post([this, model = std::move(model), error = std::move(error)] {
    dispatcher_->withhold(model, error);
  });
}

std::future<void> Pools::load(LocalModel model, std::string device) {
  const auto ready = std::make_shared<std::promise<void>>();
  std::future<void> future = ready->get_future();
  loop_.post([this, ready, model = std::move(model), device = std::move(device)] {
    dispatcher_->load({model, device, std::move(*ready)});
  });
  return future;
}

void Pools::cancel_loads(std::string model) {
  loop_.post([this, model = std::move(model)] { dispatcher_->cancel_loads(model); });
}

void Pools::unload(int pool) {
  loop_.post([=, this] { dispatcher_->unload(pool); });
}

void Pools::submit(Submission submission) {
  loop_.post([this, submission = std::move(submission)]() mutable {
    dispatcher_->submit(std::move(submission));
  });
}

void Pools::set_paused(JobId job, bool paused) {
  loop_.post([=, this] { dispatcher_->set_paused(job, paused); });
}

void Pools::cancel(JobId job) {
  loop_.post([=, this] { dispatcher_->cancel(job); });
}

PoolsStatus Pools::status() const {
  PoolsStatus status;
  loop_.run([&] { status = dispatcher_->status(); });
  return status;
}

void Pools::stop() {
  loop_.run([this] { dispatcher_->stop(); });
}

}  // namespace ainode
