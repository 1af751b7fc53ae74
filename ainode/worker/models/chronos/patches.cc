#include "ainode/worker/models/chronos/patches.h"

#include <algorithm>
#include <cmath>

#include "ainode/common/base/gaps.h"
#include "ainode/common/base/units.h"

namespace ainode {

Patches::Patches(const PatchFormat& format, std::span<RequestState* const> requests)
    : format_(format) {
  for (RequestState* request : requests) rollouts_.push_back(static_cast<Rollout*>(request));
  std::ranges::stable_partition(rollouts_, [](const Rollout* next) { return next->rows() == 1; });

  for (const Rollout* rollout : rollouts_) {
    for (int64_t path = 0; path < rollout->paths(); ++path) {
      if (rollout->rows() > 1) {
        groups_.push_back(
            {static_cast<int32_t>(tokens_.rows.size()), static_cast<int32_t>(rollout->rows())});
      }
      for (int64_t row = 0; row < rollout->rows(); ++row) {
        add_row(rollout->context(path, row), rollout->known_future(row), rollout->steps());
      }
    }
  }
}

void Patches::add_row(std::span<const double> context, std::span<const double> future,
                      int64_t steps) {
  scalings_.push_back(scaling_of(context));
  const int64_t patch = format_.input_length;
  const int64_t length = std::ssize(context);
  int32_t position = 0;

  // Patches are aligned to the context's end, so the first may start before it.
  for (int64_t first = length - round_up(length, patch); first < length; first += patch) {
    if (std::any_of(context.begin() + std::max<int64_t>(first, 0), context.begin() + first + patch,
                    is_present)) {
      add_patch(context, first, first - length);
      tokens_.positions.push_back(position);
    }
    ++position;
  }

  reg_tokens_.push_back(tokens_.token_count());
  features_.resize(features_.size() + format_.feature_count());
  tokens_.positions.push_back(position++);

  for (int64_t first = 0; format_.future_tokens && first < steps; first += patch) {
    future_tokens_.push_back(tokens_.token_count());
    add_patch(future, first, first);
    future_map_.positions.push_back(position);
    tokens_.positions.push_back(position++);
  }
  tokens_.end_row();
  future_map_.end_row();
}

// Indexes outside `values` are missing.
void Patches::add_patch(std::span<const double> values, int64_t first_index, int64_t first_time) {
  const int64_t patch = format_.input_length;
  for (int64_t i = 0; format_.time_scale > 0 && i < patch; ++i) {
    features_.push_back(
        static_cast<float>(static_cast<double>(first_time + i) / format_.time_scale));
  }
  const auto start = std::ssize(features_);
  features_.resize(start + 2 * patch);
  for (int64_t i = 0; i < patch; ++i) {
    const int64_t index = first_index + i;
    if (index < 0 || index >= std::ssize(values) || !is_present(values[index])) continue;
    const double scaled = (values[index] - scalings_.back().mean) / scalings_.back().deviation;
    // Attention would carry an overflow to the request's other rows, which are other series.
    if (!std::isfinite(scaled)) continue;
    features_[start + i] =
        static_cast<float>(format_.arcsinh == Arcsinh::kOnHost ? std::asinh(scaled) : scaled);
    features_[start + patch + i] = 1;
  }
}

void Patches::deliver(const float* outputs) const {
  const int64_t patch = format_.output_length;
  auto scaling = scalings_.begin();
  for (Rollout* rollout : rollouts_) {
    const int64_t steps = rollout->steps();
    const int64_t rows = rollout->paths() * rollout->rows();
    std::vector<double> predicted;
    predicted.reserve(rows * format_.levels * steps);
    for (int64_t row = 0; row < rows; ++row, ++scaling) {
      for (int64_t level = 0; level < format_.levels; ++level) {
        for (int64_t step = 0; step < steps; ++step) {
          const double scaled =
              outputs[(step / patch * format_.levels + level) * patch + step % patch];
          predicted.push_back((format_.arcsinh == Arcsinh::kOnHost ? std::sinh(scaled) : scaled) *
                                  scaling->deviation +
                              scaling->mean);
        }
      }
      outputs += round_up(steps, patch) * format_.levels;
    }
    rollout->advance(std::move(predicted));
  }
}

}  // namespace ainode
