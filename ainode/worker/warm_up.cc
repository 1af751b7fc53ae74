#include "ainode/worker/warm_up.h"

#include <cmath>

#include "ainode/base/clock.h"

namespace ainode {
namespace {

// Shapes stop growing once a step takes this long, which keeps the whole to a second or two.
constexpr double kLongStepSeconds = 0.1;
// Larger steps are no faster.
constexpr int64_t kMostTokens = 8192;

Request made_up_request(const RequestShape& shape) {
  Request request{.shape = shape};
  for (int64_t i = 0; i < shape.rows * shape.context_length; ++i) {
    request.context.push_back(std::sin(static_cast<double>(i)));
  }
  if (shape.rows > shape.targets) request.future.assign(shape.rows * shape.horizon, 0);
  return request;
}

class Prober {
 public:
  Prober(const ModelSpec& spec, Engine& engine, const std::function<int64_t()>& limit_bytes)
      : spec_(spec), engine_(engine), limit_bytes_(limit_bytes) {}

  // Adds a sample of `count` requests of one shape. False if a larger step should not be tried.
  bool measure(const RequestShape& shape, int64_t count, std::vector<StepSample>& samples) {
    message::Step step;
    PassSize size;
    for (int64_t i = 0; i < count; ++i) {
      step.starting.push_back({static_cast<RequestId>(i), made_up_request(shape)});
      size = size + spec_.work(shape).first_pass;
    }
    const int64_t limit_bytes = limit_bytes_();
    const Clock::time_point start = Clock::now();
    if (engine_.run(std::move(step), limit_bytes).outcome != message::StepOutcome::kDone) {
      return false;
    }
    const double seconds = seconds_since(start);
    tokens_per_second_ = std::max(tokens_per_second_, static_cast<double>(size.tokens) / seconds);
    samples.push_back({size, engine_.last_step_bytes()});
    return seconds < kLongStepSeconds && 2 * size.tokens <= kMostTokens;
  }

  double tokens_per_second() const { return tokens_per_second_; }

 private:
  const ModelSpec& spec_;
  Engine& engine_;
  const std::function<int64_t()>& limit_bytes_;
  double tokens_per_second_ = 0;
};

}  // namespace

std::optional<WarmUp> warm_up(const ModelSpec& spec, Engine& engine,
                              const std::function<int64_t()>& limit_bytes) {
  Prober prober(spec, engine, limit_bytes);
  const auto patches = [&](int64_t count) {
    return std::min(count * spec.patch_length, spec.context_limit);
  };

  // One row, ever longer. The first three run whatever they take, since the fit needs them.
  std::vector<StepSample> growing;
  prober.measure({.context_length = 1, .horizon = 1}, 1, growing);
  if (growing.empty()) return std::nullopt;
  for (int64_t count = 32;; count *= 2) {
    const bool may_grow =
        prober.measure({.context_length = patches(count), .horizon = 1}, 1, growing);
    if (patches(count) == spec.context_limit || (!may_grow && count > 32)) break;
  }

  // The shapes that cost the most for each token: tiny series, mostly horizon, and covariates.
  std::vector<StepSample> others;
  prober.measure({.context_length = 1, .horizon = 1}, 24, others);
  prober.measure({.context_length = 1, .horizon = spec.steps_per_pass}, 1, others);
  if (spec.takes_covariates) {
    prober.measure({.rows = 3, .context_length = patches(8), .horizon = 1}, 1, others);
  }
  // Ever more series, for the rate of a full step.
  int64_t count = 4;
  while (prober.measure({.context_length = patches(32), .horizon = 1}, count, others)) count *= 2;

  return WarmUp{fit_step_cost(growing, others), prober.tokens_per_second()};
}

}  // namespace ainode
