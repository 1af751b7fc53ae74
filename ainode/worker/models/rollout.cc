#include "ainode/worker/models/rollout.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ainode/common/base/error.h"
#include "ainode/common/base/interpolate.h"

namespace ainode {
namespace {

// The probability that lies nearer to each level than to its neighbours, with 0 and 1 at the ends.
std::vector<double> masses(const std::vector<double>& levels) {
  std::vector<double> mass(levels.size());
  for (size_t i = 0; i < levels.size(); ++i) {
    mass[i] = (i + 1 < levels.size() ? levels[i + 1] : 1) - (i > 0 ? levels[i - 1] : 0);
  }
  const double total = std::reduce(mass.begin(), mass.end());
  for (double& share : mass) share /= total;
  return mass;
}

struct Sample {
  double value = 0;
  double weight = 0;
};

}  // namespace

Rollout::Rollout(const UnrollingSpec& spec, Request request, Pooling pooling)
    : RequestState(spec, request.shape),
      spec_(spec),
      pooling_(pooling),
      shape_(request.shape),
      future_(std::move(request.future)) {
  AINODE_ASSERT(shape_.horizon > 0 && shape_.context_length > 0);
  AINODE_ASSERT(std::ssize(request.context) == shape_.rows * shape_.context_length);
  AINODE_ASSERT(future_.empty() || std::ssize(future_) == shape_.rows * shape_.horizon);
  const int64_t kept = std::min(shape_.context_length, spec.context_limit);
  if (shape_.rows == 1 && kept == shape_.context_length) {
    contexts_.push_back(std::move(request.context));
    return;
  }
  for (int64_t row = 1; row <= shape_.rows; ++row) {
    const auto end = request.context.begin() + row * shape_.context_length;
    contexts_.emplace_back(end - kept, end);
  }
}

int64_t Rollout::steps() const {
  return std::min(shape_.horizon - steps_done(), spec_.steps_per_pass);
}

std::span<const double> Rollout::context(int64_t path, int64_t row) const {
  return contexts_[path * rows() + row];
}

std::span<const double> Rollout::known_future(int64_t row) const {
  if (future_.empty()) return {};
  return std::span(future_).subspan(row * shape_.horizon + steps_done(), steps());
}

void Rollout::advance(const std::vector<double>& predicted) {
  const std::vector<double> of_paths = paths() == 1 ? std::vector<double>() : pool_paths(predicted);
  const std::vector<double>& pooled = paths() == 1 ? predicted : of_paths;
  const int64_t count = steps();
  for (int64_t line = 0; line < shape_.targets * std::ssize(spec_.levels); ++line) {
    std::copy_n(pooled.begin() + line * count, count, steps_to_come(line).begin());
  }
  if (steps_done() + count < shape_.horizon) extend_contexts(pooled);
  add_steps_done(count);
}

// [path][row][level][step] to [row][level][step]
std::vector<double> Rollout::pool_paths(const std::vector<double>& predicted) const {
  const std::vector<double> path_mass = masses(spec_.path_levels(shape_));
  const std::vector<double> level_mass = masses(spec_.levels);
  const int64_t levels = std::ssize(spec_.levels);
  const int64_t count = steps();
  std::vector<Sample> samples(paths() * levels);
  std::vector<double> positions(samples.size());
  std::vector<double> values(samples.size());
  std::vector<double> pooled(rows() * levels * count);

  for (int64_t cell = 0; cell < rows() * count; ++cell) {
    const int64_t row = cell / count;
    const int64_t step = cell % count;
    for (int64_t i = 0; i < std::ssize(samples); ++i) {
      const int64_t path = i / levels;
      const int64_t level = i % levels;
      samples[i] = {predicted[((path * rows() + row) * levels + level) * count + step],
                    path_mass[path] * level_mass[level]};
    }
    // A total order, since a broken request may hold NaN.
    std::ranges::sort(samples, [](const Sample& left, const Sample& right) {
      return std::is_lt(std::strong_order(left.value, right.value));
    });
    double mass_so_far = 0;
    for (size_t i = 0; i < samples.size(); ++i) {
      mass_so_far += samples[i].weight;
      values[i] = samples[i].value;
      positions[i] = pooling_ == Pooling::kProbabilityMass
                         ? mass_so_far
                         : static_cast<double>(i) / static_cast<double>(samples.size() - 1);
    }
    for (int64_t level = 0; level < levels; ++level) {
      pooled[(row * levels + level) * count + step] =
          interpolate(positions, values, spec_.levels[level]);
    }
  }
  return pooled;
}

void Rollout::extend_contexts(const std::vector<double>& pooled) {
  const int64_t levels = std::ssize(spec_.levels);
  const int64_t count = steps();
  while (paths() < std::ssize(spec_.path_levels(shape_))) {
    for (int64_t row = 0; row < shape_.rows; ++row) contexts_.push_back(contexts_[row]);
  }
  const int64_t most_context = spec_.most_unrolled_context(shape_);
  std::vector<double> quantiles(levels);
  for (int64_t i = 0; i < std::ssize(contexts_); ++i) {
    const int64_t row = i % rows();
    const std::span<const double> known = known_future(row);
    std::vector<double>& context = contexts_[i];
    context.reserve(context.size() + count);
    for (int64_t step = 0; step < count; ++step) {
      for (int64_t level = 0; level < levels; ++level) {
        quantiles[level] = pooled[(row * levels + level) * count + step];
      }
      context.push_back(
          known.empty() || std::isnan(known[step])
              ? interpolate(spec_.levels, quantiles, spec_.path_levels(shape_)[i / rows()])
              : known[step]);
    }
    context.erase(context.begin(), context.end() - std::min(std::ssize(context), most_context));
  }
}

}  // namespace ainode
