#include "ainode/common/os/thread_pool.h"

#include <algorithm>

namespace ainode {

ThreadPool::ThreadPool(int spare_threads) {
  for (int i = 0; i < spare_threads; ++i)
    threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
}

void ThreadPool::Loop::run() {
  for (size_t number = next++; number < count; number = next++) body(number);
}

void ThreadPool::for_each(size_t count, size_t most_threads,
                          const std::function<void(size_t)>& body) {
  Loop loop{body, count};
  const size_t width = std::min({count, most_threads, threads()});
  if (width <= 1) {
    loop.run();
    return;
  }
  std::unique_lock lock(mutex_);
  loop.helpers_wanted = width - 1;
  wanting_help_.push_back(&loop);
  lock.unlock();
  for (size_t i = 1; i < width; ++i) wanted_.notify_one();
  loop.run();
  lock.lock();
  wanting_help_.remove(&loop);
  helper_left_.wait(lock, [&] { return loop.helpers_at_work == 0; });
}

void ThreadPool::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (wanted_.wait(lock, stop, [this] { return !wanting_help_.empty(); })) {
    Loop& loop = *wanting_help_.front();
    if (--loop.helpers_wanted == 0) wanting_help_.pop_front();
    ++loop.helpers_at_work;
    lock.unlock();
    loop.run();
    lock.lock();
    if (--loop.helpers_at_work == 0) helper_left_.notify_all();
  }
}

}  // namespace ainode
