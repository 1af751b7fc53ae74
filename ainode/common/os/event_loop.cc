#include "ainode/common/os/event_loop.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <future>

#include "ainode/common/base/error.h"

namespace ainode {

EventLoop::EventLoop() : wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!wake_) fail_errno("cannot create the event loop");
  thread_ = std::thread([this] { serve(); });
}

EventLoop::~EventLoop() {
  post([this] { stopping_ = true; });
  thread_.join();
}

void EventLoop::post(Task task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  eventfd_write(wake_.get(), 1);
}

void EventLoop::run(const Task& task) {
  const auto packaged = std::make_shared<std::packaged_task<void()>>(task);
  std::future<void> done = packaged->get_future();
  post([packaged] { (*packaged)(); });
  done.get();
}

bool EventLoop::responds_within(double seconds) {
  const auto response = std::make_shared<std::promise<void>>();
  const std::future<void> responded = response->get_future();
  post([response] { response->set_value(); });
  return responded.wait_for(Seconds(seconds)) == std::future_status::ready;
}

EventLoop::Subscription EventLoop::on_readable(int fd, Task callback) {
  auto subscription = std::make_shared<Task>(std::move(callback));
  readers_.emplace_back(fd, subscription);
  return subscription;
}

EventLoop::Subscription EventLoop::after(double seconds, Task callback) {
  auto subscription = std::make_shared<Task>(std::move(callback));
  timers_.emplace(seconds_from_now(seconds), subscription);
  return subscription;
}

void EventLoop::serve() {
  while (!stopping_) {
    wait_for_descriptors();
    run_due_timers();
    std::vector<Task> tasks;
    {
      const std::scoped_lock lock(mutex_);
      eventfd_t ignored = 0;
      eventfd_read(wake_.get(), &ignored);
      tasks.swap(tasks_);
    }
    for (const Task& task : tasks) task();
  }
}

void EventLoop::wait_for_descriptors() {
  std::erase_if(readers_, [](const auto& reader) { return reader.second.expired(); });
  std::erase_if(timers_, [](const auto& timer) { return timer.second.expired(); });

  std::vector<pollfd> polled;
  polled.reserve(readers_.size() + 1);
  for (const auto& [fd, callback] : readers_) polled.push_back({.fd = fd, .events = POLLIN});
  polled.push_back({.fd = wake_.get(), .events = POLLIN});
  poll(polled.data(), polled.size(),
       timers_.empty() ? -1 : poll_timeout_ms(timers_.begin()->first));

  // By index, because a callback may subscribe.
  for (size_t i = 0; i + 1 < polled.size(); ++i) {
    if (polled[i].revents == 0) continue;
    if (const Subscription callback = readers_[i].second.lock()) (*callback)();
  }
}

void EventLoop::run_due_timers() {
  const Clock::time_point now = Clock::now();
  while (!timers_.empty() && timers_.begin()->first <= now) {
    const Subscription callback = timers_.begin()->second.lock();
    timers_.erase(timers_.begin());
    if (callback) (*callback)();
  }
}

}  // namespace ainode
