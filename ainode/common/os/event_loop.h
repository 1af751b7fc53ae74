#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "ainode/common/base/clock.h"
#include "ainode/common/os/file.h"

namespace ainode {

// A thread that runs callbacks one at a time, so that what they share needs no lock. It sleeps
// until a task, a descriptor or a timer needs it. Callbacks do not throw.
class EventLoop {
 public:
  using Task = std::function<void()>;
  // Keeps a callback registered; dropping it cancels the callback. Make and drop it on the loop's
  // thread.
  using Subscription = std::shared_ptr<Task>;

  EventLoop();
  // Runs the tasks already posted, then joins the thread.
  ~EventLoop();

  // From any thread.
  void post(Task task);
  // From any other thread: runs `task` on the loop and waits for it.
  void run(const Task& task);
  bool responds_within(double seconds);

  // Calls back whenever `fd` is readable or at its end.
  [[nodiscard]] Subscription on_readable(int fd, Task callback);
  // Calls back once.
  [[nodiscard]] Subscription after(double seconds, Task callback);

 private:
  void serve();
  void wait_for_descriptors();
  void run_due_timers();

  Fd wake_;

  std::mutex mutex_;
  std::vector<Task> tasks_;  // Guarded by mutex_.

  // Used only on the loop's thread.
  bool stopping_ = false;
  std::vector<std::pair<int, std::weak_ptr<Task>>> readers_;
  std::multimap<Clock::time_point, std::weak_ptr<Task>> timers_;

  std::thread thread_;
};

}  // namespace ainode
