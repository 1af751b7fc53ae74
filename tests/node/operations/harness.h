#pragma once

#include <gmock/gmock.h>

#include <cmath>

#include "ainode/node/operations/operation.h"

// Runs an operation with no node and no worker: the test answers its asks.
namespace ainode::test {

// Its quantiles are each target's last value, and that less and plus 1.
struct LastValueSpec final : ModelSpec {
  explicit LastValueSpec(bool is_joint) {
    levels = {0.1, 0.5, 0.9};
    context_limit = 512;
    steps_per_pass = 1024;
    takes_covariates = is_joint;
  }
  Work work(const RequestShape& shape) const override {
    return {.first_pass = {.tokens = shape.rows * shape.context_length},
            .input_bytes = 8 * shape.rows * shape.context_length};
  }
  std::vector<TensorShape> tensors() const override { return {}; }
};

inline ChosenModel last_value_model(const std::string& id, bool is_joint = false) {
  return {id, id + "@1", std::make_shared<LastValueSpec>(is_joint)};
}

inline ChosenModel baseline_model(const std::string& id) { return {id, id + "@1", nullptr}; }

// In integer time from `first_time` on. Each value is its time, plus `offset` and a zigzag.
inline Series zigzag(std::string key, int64_t first_time, int64_t end_time, double offset = 0) {
  Series series{std::move(key)};
  for (int64_t time = first_time; time < end_time; ++time) {
    series.times.push_back(time);
    series.values.push_back(offset + static_cast<double>(time % 2 == 0 ? time : time - 3));
  }
  return series;
}

class OperationRun {
 public:
  OperationRun(JobOptions options, const std::vector<ChosenModel>& models,
               const std::vector<Series>& members)
      : settings_(in_integer_time(std::move(options)), {}),
        operation_(make_operation(settings_, models)),
        group_({members, members.size() > 1}, 0, settings_, true),
        task_(operation_(group_)) {}

  // Answers what has been asked so far, or else gives the operation a turn. `failing_model` fails.
  void step(size_t failing_model = SIZE_MAX) {
    const std::vector<std::shared_ptr<Round>> rounds = group_.rounds.take_asked();
    if (rounds.empty()) group_.rounds.give_turn();
    for (const std::shared_ptr<Round>& round : rounds) {
      for (Ask& ask : round->asks) {
        requests.push_back(ask.request);
        if (ask.model == failing_model) ask.error = SeriesError(SeriesStatus::kFailed, "it broke");
        predict(ask);
      }
      round->waiter.resume();
    }
  }

  SeriesResult finish(size_t failing_model = SIZE_MAX) {
    while (!task_.is_done()) step(failing_model);
    task_.rethrow_failure();
    return group_.take_result();
  }

  // Those that have been answered.
  std::vector<Request> requests;

 private:
  static JobOptions in_integer_time(JobOptions options) {
    if (!options.time_type) options.time_type = "integer";
    return options;
  }

  static void predict(Ask& ask) {
    const RequestShape& shape = ask.request.shape;
    for (int64_t target = 1; target <= shape.targets; ++target) {
      const double last = ask.request.context[target * shape.context_length - 1];
      for (const double shift : {-1, 0, 1})
        ask.prediction.insert(ask.prediction.end(), shape.horizon,
                              (std::isnan(last) ? 0 : last) + shift);
    }
  }

  JobSettings settings_;
  Operation operation_;
  Group group_;
  Task task_;
};

}  // namespace ainode::test
