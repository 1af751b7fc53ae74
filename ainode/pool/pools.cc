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
