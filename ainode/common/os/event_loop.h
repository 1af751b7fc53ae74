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
  using Callback = std::function<void()>;
  // Keeps a callback registered; dropping it cancels the callback. Make and drop it on the loop's
  // thread.
  using Subscription = std::shared_ptr<Callback>;

  EventLoop();
  // Runs the tasks already posted, then joins the thread.
  ~EventLoop();

  // From any thread.
  void post(Callback task);
  // From any other thread: runs `task` on the loop and waits for it.
  void run(const Callback& task);
  bool responds_within(double seconds);

  // Calls back whenever `fd` is readable or at its end.
  [[nodiscard]] Subscription on_readable(int fd, Callback callback);
  // Calls back once.
  [[nodiscard]] Subscription after(double seconds, Callback callback);

 private:
  void serve();
  void wait_for_descriptors();
  void run_due_timers();

  Fd wake_;

  std::mutex mutex_;
  std::vector<Callback> tasks_;  // Guarded by mutex_.

  // Used only on the loop's thread.
  bool stopping_ = false;
  std::vector<std::pair<int, std::weak_ptr<Callback>>> readers_;
  std::multimap<Clock::time_point, std::weak_ptr<Callback>> timers_;

  std::thread thread_;
};

}  // namespace ainode
