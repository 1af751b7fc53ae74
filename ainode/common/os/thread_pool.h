#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

namespace ainode {

// Spare threads that help callers through their loops. A caller always works on its own loop, so
// one caller's long loop never holds up another's. Thread-safe.
class ThreadPool {
 public:
  explicit ThreadPool(int spare_threads);

  // Calls `body` with each number below `count`, on at most `most_threads` threads at once, and
  // returns when all calls have. Lower numbers begin first. `body` must not throw.
  void for_each(size_t count, size_t most_threads, const std::function<void(size_t)>& body);

  // With the caller's own.
  size_t threads() const { return threads_.size() + 1; }

 private:
  struct Loop {
    void run();

    const std::function<void(size_t)>& body;
    const size_t count;
    std::atomic<size_t> next = 0;
    // Guarded by mutex_.
    size_t helpers_wanted = 0;
    size_t helpers_at_work = 0;
  };

  void serve(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any wanted_;
  std::condition_variable helper_left_;
  std::list<Loop*> wanting_help_;  // Guarded by mutex_.
  std::vector<std::jthread> threads_;
};

}  // namespace ainode
