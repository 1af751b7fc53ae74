#include "ainode/worker/models/chronos3/averaging.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ainode/common/base/gaps.h"

namespace ainode {
namespace {

std::vector<double> repeated(const std::vector<double>& values, int64_t repeats, double sign) {
  std::vector<double> longer;
  longer.reserve(values.size() * repeats);
  for (const double value : values) longer.insert(longer.end(), repeats, sign * value);
  return longer;
}

}  // namespace

Averaging::History::History(std::span<const double> values) {
  for (const double value : values) {
    if (!is_present(value)) continue;
    lowest = std::min(lowest, value);
    is_whole = is_whole && value == std::trunc(value);
  }
}

double Averaging::History::constrain(double value) const {
  if (std::isinf(lowest) || (lowest >= 0 && value < 0)) return 0;
  // Adding 0 turns a negative zero into a plain one.
  return is_whole ? std::nearbyint(value) + 0.0 : value;
}

Averaging::Averaging(const Chronos3Spec& spec, const Request& request)
    : RequestState(spec, request.shape),
      levels_(std::ssize(spec.levels)),
      repeats_(spec.upsampled(request.shape).horizon / request.shape.horizon) {
  const int64_t length = request.shape.context_length;
  for (int64_t target = 0; target < request.shape.targets; ++target) {
    histories_.emplace_back(std::span(request.context)
                                .subspan(target * length, length)
                                .last(std::min(length, spec.context_limit)));
  }
  const auto add_rollout = [&](double sign) {
    rollouts_.push_back(std::make_unique<Rollout>(
        spec,
        Request{spec.upsampled(request.shape), repeated(request.context, repeats_, sign),
                repeated(request.future, repeats_, sign)},
        Rollout::Pooling::kProbabilityMass));
  };
  add_rollout(1);
  if (!std::ranges::all_of(histories_, &History::has_zero_floor)) add_rollout(-1);
}

void Averaging::collect() {
  const int64_t count = std::ssize(rollouts_.front()->line_so_far(0)) / repeats_ - steps_done();
  const auto step_of = [&](const Rollout& rollout, int64_t line, int64_t step) {
    const auto repeats =
        rollout.line_so_far(line).subspan((steps_done() + step) * repeats_, repeats_);
    return std::reduce(repeats.begin(), repeats.end()) / static_cast<double>(repeats_);
  };
  for (int64_t line = 0; line < std::ssize(histories_) * levels_; ++line) {
    const History& history = histories_[line / levels_];
    const int64_t opposite_line = line + levels_ - 1 - 2 * (line % levels_);
    const std::span<double> values = steps_to_come(line);
    for (int64_t step = 0; step < count; ++step) {
      double value = step_of(*rollouts_.front(), line, step);
      if (!history.has_zero_floor())
        value = std::midpoint(value, -step_of(*rollouts_.back(), opposite_line, step));
      values[step] = history.constrain(value);
    }
  }
  add_steps_done(count);
}

}  // namespace ainode
