#pragma once

#include <coroutine>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "ainode/common/model_info/request.h"
#include "ainode/forecasting/series/series.h"

namespace ainode {

// One forecast that an operation wants of a worker, and later what came of it.
struct Ask {
  // Its place among the job's models.
  size_t model = 0;
  Request request;
  Prediction prediction;
  // Set in place of the prediction.
  std::optional<SeriesError> error;
};

// Asks that are made together, and answered together.
struct Round {
  std::vector<Ask> asks;
  // If set, it may be called with the first steps of a prediction that takes several passes.
  std::function<void(Prediction)> on_partial;
  // The coroutine that waits for the answers. Null once that is abandoned.
  std::coroutine_handle<> waiter;
};

// Where the operation on one group meets whoever runs it: a job in the node, or a test. The
// operation only waits here, and so knows nothing of threads, pools or the wire.
class Rounds {
  class Asking;
  struct Turn;

 public:
  // ---- For the operation

  // `co_await` it. Afterwards each ask has its prediction or its error.
  Asking ask(std::shared_ptr<Round> round) { return {*this, std::move(round)}; }
  // `co_await` it before preparing further asks, so that they are made only as there is room.
  Turn turn() { return {{}, *this}; }

  // ---- For its runner, which answers a round by filling in its asks and resuming its waiter

  std::vector<std::shared_ptr<Round>> take_asked() { return std::exchange(asked_, {}); }
  bool wants_turn() const { return !awaiting_turn_.empty(); }
  void give_turn() {
    const std::coroutine_handle<> next = awaiting_turn_.front();
    awaiting_turn_.erase(awaiting_turn_.begin());
    next.resume();
  }

 private:
  class Asking {
   public:
    Asking(Rounds& rounds, std::shared_ptr<Round> round)
        : rounds_(rounds), round_(std::move(round)) {}
    Asking(const Asking&) = delete;
    ~Asking() { round_->waiter = nullptr; }

    bool await_ready() const { return round_->asks.empty(); }
    void await_suspend(std::coroutine_handle<> waiter) const {
      round_->waiter = waiter;
      rounds_.asked_.push_back(round_);
    }
    void await_resume() const {}

   private:
    Rounds& rounds_;
    std::shared_ptr<Round> round_;
  };

  struct Turn : std::suspend_always {
    void await_suspend(std::coroutine_handle<> waiter) const {
      rounds.awaiting_turn_.push_back(waiter);
    }

    Rounds& rounds;
  };

  std::vector<std::shared_ptr<Round>> asked_;
  std::vector<std::coroutine_handle<>> awaiting_turn_;
};

}  // namespace ainode
