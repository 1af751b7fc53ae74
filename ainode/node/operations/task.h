#pragma once

#include <coroutine>
#include <deque>
#include <exception>
#include <utility>

namespace ainode {

// The result of a coroutine, which is how an operation waits for forecasts without holding a
// thread. The coroutine runs at once, until its first `co_await` that has to wait. Another
// coroutine can `co_await` the task, and then gets its exception, if any. Destroying the task
// abandons it.
class [[nodiscard]] Task {
 public:
  // The names are those that the language asks for.
  // NOLINTBEGIN(readability-identifier-naming, readability-convert-member-functions-to-static)
  struct promise_type {
    struct ResumeWaiter : std::suspend_always {
      std::coroutine_handle<> await_suspend(
          std::coroutine_handle<promise_type> done) const noexcept {
        return done.promise().waiter;
      }
    };

    Task get_return_object() {
      return Task(std::coroutine_handle<promise_type>::from_promise(*this));
    }
    std::suspend_never initial_suspend() const noexcept { return {}; }
    ResumeWaiter final_suspend() const noexcept { return {}; }
    void return_void() const {}
    void unhandled_exception() { failure = std::current_exception(); }

    std::coroutine_handle<> waiter = std::noop_coroutine();
    std::exception_ptr failure;
  };
  // NOLINTEND(readability-identifier-naming, readability-convert-member-functions-to-static)

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  ~Task() {
    if (handle_) handle_.destroy();
  }

  bool is_done() const { return handle_.done(); }
  // Once it is done.
  void rethrow_failure() const {
    if (handle_.promise().failure) std::rethrow_exception(handle_.promise().failure);
  }

  bool await_ready() const { return is_done(); }
  void await_suspend(std::coroutine_handle<> waiter) const { handle_.promise().waiter = waiter; }
  void await_resume() const { rethrow_failure(); }

 private:
  explicit Task(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

  std::coroutine_handle<promise_type> handle_;
};

// Tasks that run side by side. Those that are done are dropped, so their memory does not pile up.
class TaskQueue {
 public:
  // Throws the exception of a task that has failed.
  void add(Task task) {
    tasks_.push_back(std::move(task));
    for (; !tasks_.empty() && tasks_.front().is_done(); tasks_.pop_front())
      tasks_.front().rethrow_failure();
  }
  // `co_await` each of them in the end.
  const std::deque<Task>& unfinished() const { return tasks_; }

 private:
  std::deque<Task> tasks_;
};

}  // namespace ainode
