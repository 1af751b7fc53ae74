#include "ainode/worker/models/t0/rows.h"

#include <algorithm>
#include <cmath>

#include "ainode/common/base/gaps.h"
#include "ainode/common/base/units.h"

namespace ainode {
namespace {

// The package's floor under a deviation is absolute, so it would flatten a series in small units
// and give it a far too wide interval. Holding the floor to ten times the row's own deviation shows
// the model such a series as if in larger units. Any other row keeps the package's floor.
double floor_for(std::span<const double> values, double floor, const RequestShape& shape) {
  if (shape.follows_package) return floor;
  return std::min(floor, 10 * scaling_of(values, floor).deviation);
}

// The mean and the sample deviation of the values so far, by Welford's method.
class RunningScaling {
 public:
  RunningScaling(double floor, bool adds_floor) : floor_(floor), adds_floor_(adds_floor) {}

  // The squares are in units of the floor, so that those of tiny values do not vanish.
  void add(double value) {
    const double before = value - mean_;
    mean_ += before / ++count_;
    squares_ += before / floor_ * ((value - mean_) / floor_);
  }

  Scaling scaling() const {
    const double variance = squares_ / std::max(count_ - 1, 1.0);
    return {mean_, floor_ * std::sqrt(adds_floor_ ? variance + 1 : std::max(variance, 1.0))};
  }

 private:
  double floor_;
  bool adds_floor_;
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

bool stands_alone(const T0Rollout* rollout) {
  return std::ranges::count(rollout->roles(), RowRole::kDropped) + 1 == rollout->rows();
}

std::vector<RowRole> roles_of(const Request& request) {
  const RequestShape& shape = request.shape;
  std::vector<RowRole> roles(shape.rows, RowRole::kPastCovariate);
  std::fill_n(roles.begin(), shape.targets, RowRole::kTarget);
  for (int64_t row = shape.targets; row < shape.rows && !request.future.empty(); ++row) {
    const auto future = std::span(request.future).subspan(row * shape.horizon, shape.horizon);
    if (std::ranges::none_of(future, is_present)) continue;
    const std::vector<double> past = present_values(
        std::span(request.context).subspan(row * shape.context_length, shape.context_length));
    const bool varies = std::ranges::adjacent_find(past, std::not_equal_to()) != past.end();
    roles[row] = varies ? RowRole::kKnownCovariate : RowRole::kDropped;
  }
  return roles;
}

}  // namespace

T0Rollout::T0Rollout(const T0Spec& spec, const Request& request)
    : Rollout(spec, request, Pooling::kProbabilityMass),
      roles_(roles_of(request)),
      padding_(request.padding) {
  padding_.resize(request.shape.rows);
}

int64_t T0Rollout::padding(int64_t row) const {
  const int64_t dropped = shape().context_length + steps_done() - std::ssize(context(0, row));
  return std::max<int64_t>(padding_[row] - dropped, 0);
}

T0Rows::T0Rows(const T0Spec& spec, std::span<RequestState* const> requests) : spec_(spec) {
  for (RequestState* request : requests) rollouts_.push_back(static_cast<T0Rollout*>(request));
  const auto grouped = std::ranges::stable_partition(rollouts_, stands_alone);
  const auto row_count = [](const Kind& kind) {
    return static_cast<int32_t>(kind.all.rows.size());
  };

  for (const T0Rollout* rollout : rollouts_) {
    for (int64_t path = 0; path < rollout->paths(); ++path) {
      const int32_t first = row_count(causal_);
      for (int64_t row = 0; row < rollout->rows(); ++row) {
        if (rollout->roles()[row] <= RowRole::kPastCovariate) add_causal_row(*rollout, path, row);
      }
      if (!stands_alone(rollout)) groups_.push_back({{first, row_count(causal_) - first}});
    }
  }
  auto group = groups_.begin();
  for (const T0Rollout* rollout : grouped) {
    for (int64_t path = 0; path < rollout->paths(); ++path, ++group) {
      const int32_t first = row_count(known_);
      for (int64_t row = 0; row < rollout->rows(); ++row) {
        if (rollout->roles()[row] == RowRole::kKnownCovariate) add_known_row(*rollout, path, row);
      }
      group->known = {first, row_count(known_) - first};
    }
  }
}

// Patches are aligned to the context's end. Positions count from the group's first patch.
void T0Rows::add_tokens(Kind& kind, const T0Rollout& rollout, int64_t row) {
  const RowRole role = rollout.roles()[row];
  const int64_t patch = spec_.patch_length;
  const int64_t length = std::ssize(rollout.context(0, row));
  const int64_t context_patches = divide_up(length, patch);
  const int64_t first_step = context_patches * patch - length + rollout.padding(row);
  const int64_t end_of_predicting = context_patches + divide_up(rollout.steps(), patch) - 1;
  // In a causal row, no token that is needed would see the horizon's last patch.
  const int64_t end = end_of_predicting + (role == RowRole::kKnownCovariate ? 1 : 0);
  next_step_ = std::ssize(token_roles_) * patch + first_step % patch;
  for (auto position = static_cast<int32_t>(first_step / patch); position < end; ++position) {
    token_roles_.push_back(static_cast<int64_t>(role));
    features_.resize(features_.size() + 3 * patch);
    float* const places = &*(features_.end() - 2 * patch);
    for (int64_t i = 0; i < patch; ++i)
      places[i] = static_cast<float>(i) / static_cast<float>(patch);
    if (position >= context_patches - 1 && position < end_of_predicting) {
      if (role == RowRole::kTarget) output_tokens_.push_back(kind.predicting.token_count());
      kind.predicting_tokens.push_back(kind.all.token_count());
      kind.predicting.positions.push_back(position);
    }
    kind.all.positions.push_back(position);
  }
  kind.all.end_row();
  kind.predicting.end_row();
}

void T0Rows::write_next_step(double value, Scaling scaling) {
  const int64_t step = next_step_++;
  if (!is_present(value) && spec_.reads_missing_as_zero) return;
  const double distance = ((is_present(value) ? value : 0) - scaling.mean) / scaling.deviation;
  const auto scaled = static_cast<float>(spec_.use_arcsinh ? std::asinh(distance) : distance);
  // An overflow counts as missing, or attention would carry it to the request's other series.
  if (!std::isfinite(scaled)) return;
  const int64_t patch = spec_.patch_length;
  float* const cell = &features_[step / patch * 3 * patch + step % patch];
  cell[0] = scaled;
  cell[2 * patch] = is_present(value) ? 1 : 0;
}

void T0Rows::write_missing_to_the_end(Scaling scaling) {
  while (next_step_ < std::ssize(token_roles_) * spec_.patch_length) write_next_step(NAN, scaling);
}

// Each step is scaled by the statistics of the steps up to itself.
void T0Rows::add_causal_row(const T0Rollout& rollout, int64_t path, int64_t row) {
  const std::span<const double> context = rollout.context(path, row).subspan(rollout.padding(row));
  const bool adds = spec_.adds_epsilon_to_variance;
  const double floor = adds ? std::sqrt(spec_.scaler_epsilon) : spec_.scaler_epsilon;
  RunningScaling running(floor_for(context, floor, rollout.shape()), adds);
  add_tokens(causal_, rollout, row);
  for (const double value : context) {
    if (is_present(value)) running.add(value);
    write_next_step(value, running.scaling());
  }
  write_missing_to_the_end(running.scaling());
  if (rollout.roles()[row] == RowRole::kTarget) scalings_.push_back(running.scaling());
}

// All steps are scaled alike, by the statistics of the past and the future together.
void T0Rows::add_known_row(const T0Rollout& rollout, int64_t path, int64_t row) {
  const std::span<const double> context = rollout.context(path, row).subspan(rollout.padding(row));
  std::vector<double> values(context.begin(), context.end());
  std::ranges::copy(rollout.known_future(row), std::back_inserter(values));
  Scaling scaling = scaling_of(values, 0);
  scaling.deviation =
      std::max(scaling.deviation, floor_for(values, spec_.scaler_epsilon, rollout.shape()));
  add_tokens(known_, rollout, row);
  // After the first pass, the package scales the padding in a row's first patch as missing values.
  if (rollout.paths() > 1) {
    values.insert(values.begin(), next_step_ % spec_.patch_length, NAN);
    next_step_ -= next_step_ % spec_.patch_length;
  }
  for (const double value : values) write_next_step(value, scaling);
  write_missing_to_the_end(scaling);
}

void T0Rows::deliver(const float* outputs) const {
  const int64_t levels = std::ssize(spec_.levels);
  auto scaling = scalings_.begin();
  std::vector<double> predicted;
  for (T0Rollout* rollout : rollouts_) {
    const int64_t steps = rollout->steps();
    // Covariates are not forecast.
    predicted.assign(rollout->paths() * rollout->rows() * levels * steps, NAN);
    for (int64_t path = 0; path < rollout->paths(); ++path) {
      for (int64_t target = 0; target < rollout->shape().targets; ++target, ++scaling) {
        double* const lines = &predicted[(path * rollout->rows() + target) * levels * steps];
        for (int64_t cell = 0; cell < steps * levels; ++cell) {
          const double scaled = outputs[cell];
          lines[cell % levels * steps + cell / levels] =
              (spec_.use_arcsinh ? std::sinh(scaled) : scaled) * scaling->deviation + scaling->mean;
        }
        outputs += round_up(steps, spec_.patch_length) * levels;
      }
    }
    rollout->advance(predicted);
  }
}

}  // namespace ainode
