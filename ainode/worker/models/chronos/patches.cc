#include "ainode/worker/models/chronos/patches.h"

#include <algorithm>
#include <cmath>

#include "ainode/common/base/gaps.h"
#include "ainode/common/base/units.h"
#include "ainode/common/base/vectorised.h"

namespace ainode {
namespace {

// Writes each value scaled, and a 1 in `present` for it. A missing one gets two zeros.
AINODE_VECTORISED void scale_values(std::span<const double> values, Scaling scaling,
                                    float* __restrict scaled, float* __restrict present) {
  for (size_t i = 0; i < values.size(); ++i) {
    const auto value = static_cast<float>((values[i] - scaling.mean) / scaling.deviation);
    // An overflow counts as missing, or attention would carry it to the request's other series.
    const bool is_usable = std::abs(value) < HUGE_VALF;
    scaled[i] = is_usable ? value : 0;
    present[i] = is_usable ? 1 : 0;
  }
}

void restore_values(std::span<const float> scaled, Scaling scaling, bool through_sinh,
                    double* __restrict values) {
  for (size_t i = 0; i < scaled.size(); ++i) {
    double value = scaled[i];
    // Several times as fast as std::sinh, and still far more exact than the float that it is given.
    if (through_sinh) {
      const double power = std::exp(value);
      value = (power - 1 / power) / 2;
    }
    values[i] = value * scaling.deviation + scaling.mean;
  }
}

}  // namespace

PatchFormat patch_format(const Chronos2Spec& spec, const Backend& backend) {
  const Arcsinh where = backend.offloads_scaling() ? Arcsinh::kOnDevice : Arcsinh::kOnHost;
  return {.input_length = spec.patch_length,
          .output_length = spec.patch_length,
          .levels = std::ssize(spec.levels),
          .time_scale = spec.time_encoding_scale,
          .arcsinh = spec.use_arcsinh ? where : Arcsinh::kNone,
          .future_tokens = true};
}

Patches::Patches(const PatchFormat& format, std::span<RequestState* const> requests)
    : format_(format) {
  for (RequestState* request : requests) rollouts_.push_back(static_cast<Rollout*>(request));
  std::ranges::stable_partition(rollouts_, [](const Rollout* next) { return next->rows() == 1; });

  int64_t most_tokens = 0;
  for (const Rollout* rollout : rollouts_) {
    const int64_t patches = divide_up(std::ssize(rollout->context(0, 0)), format.input_length) +
                            divide_up(rollout->steps(), format.input_length);
    most_tokens += rollout->paths() * rollout->rows() * (format.prefix_tokens + patches + 1);
  }
  features_.reserve(most_tokens * format.feature_count());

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
  contexts_.push_back(context);
  scalings_.push_back(scaling_of(context));
  const int64_t patch = format_.input_length;
  const int64_t length = std::ssize(context);
  int32_t position = -format_.prefix_tokens;
  features_.resize(features_.size() + format_.prefix_tokens * format_.feature_count());
  while (position < 0) tokens_.positions.push_back(position++);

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
  const auto patch = static_cast<int32_t>(format_.input_length);
  features_.resize(features_.size() + format_.feature_count());
  float* const token = &*(features_.end() - format_.feature_count());
  if (format_.time_scale > 0) {
    const auto start = static_cast<int32_t>(first_time);
    for (int32_t i = 0; i < patch; ++i)
      token[i] = static_cast<float>((start + i) / format_.time_scale);
  }
  const int64_t begin = std::max<int64_t>(-first_index, 0);
  const int64_t end = std::min<int64_t>(std::ssize(values) - first_index, patch);
  if (begin >= end) return;
  float* const scaled = token + format_.first_value() + begin;
  const std::span<const double> given = values.subspan(first_index + begin, end - begin);
  scale_values(given, scalings_.back(), scaled, scaled + patch);
  if (format_.arcsinh != Arcsinh::kOnHost) return;
  for (size_t i = 0; i < given.size(); ++i)
    scaled[i] = static_cast<float>(std::asinh(double{scaled[i]}));
}

void Patches::deliver(const float* outputs) const {
  const int64_t patch = format_.output_length;
  auto scaling = scalings_.begin();
  std::vector<double> predicted;
  for (Rollout* rollout : rollouts_) {
    const int64_t steps = rollout->steps();
    const int64_t rows = rollout->paths() * rollout->rows();
    predicted.resize(rows * format_.levels * steps);
    for (int64_t row = 0; row < rows; ++row, ++scaling) {
      for (int64_t first = 0; first < steps; first += patch) {
        for (int64_t level = 0; level < format_.levels; ++level, outputs += patch) {
          restore_values(std::span(outputs, std::min(patch, steps - first)), *scaling,
                         format_.arcsinh == Arcsinh::kOnHost,
                         &predicted[(row * format_.levels + level) * steps + first]);
        }
      }
    }
    rollout->advance(predicted);
  }
}

}  // namespace ainode
