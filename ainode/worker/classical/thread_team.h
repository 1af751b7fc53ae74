#pragma once

#include <barrier>
#include <functional>
#include <thread>
#include <vector>

namespace ainode {

// A fixed number of threads that all run the same task. The caller of `run` is one of them.
class ThreadTeam {
 public:
  explicit ThreadTeam(int size) : barrier_(size) {
    for (int i = 1; i < size; ++i) others_.emplace_back([this] { serve(); });
  }
  ~ThreadTeam() { barrier_.arrive_and_wait(); }

  int64_t size() const { return std::ssize(others_) + 1; }

  // Returns when every thread has returned from `task`. An exception ends the process.
  void run(const std::function<void()>& task) noexcept {
    task_ = &task;
    barrier_.arrive_and_wait();
    task();
    barrier_.arrive_and_wait();
    task_ = nullptr;
  }

 private:
  void serve() {
    for (barrier_.arrive_and_wait(); task_ != nullptr; barrier_.arrive_and_wait()) {
      (*task_)();
      barrier_.arrive_and_wait();
    }
  }

  std::barrier<> barrier_;
  // Null tells the threads to end.
  const std::function<void()>* task_ = nullptr;
  std::vector<std::jthread> others_;
};

}  // namespace ainode
