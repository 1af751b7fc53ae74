#pragma once

#include <cstdint>
#include <span>

#include "ainode/spec/request.h"

namespace ainode {

// The peak memory of one step, from its size.
struct StepCost {
  int64_t fixed_bytes = 0;
  double bytes_per_token = 0;
  double bytes_per_token_pair = 0;

  int64_t bytes(const PassSize& size) const;
};

// What a worker measures of itself while it warms up.
struct Profile {
  // Resident but not a tensor: libraries, generated code, stacks, the shared segment.
  int64_t overhead_bytes = 0;
  // Left unused, for what grows after warm-up: the heap's gaps and code for new shapes.
  int64_t margin_bytes = 0;
  int64_t weight_bytes = 0;
  StepCost step;
  double tokens_per_second = 0;

  int64_t idle_bytes() const { return overhead_bytes + margin_bytes + weight_bytes; }
};

struct StepSample {
  PassSize size;
  int64_t peak_bytes = 0;
};

// A cost that is above every sample. `growing` are steps of one row each, of ascending length and
// at least one: they give the fixed part and show a squared term. `others` have any shape.
StepCost fit_step_cost(std::span<const StepSample> growing, std::span<const StepSample> others);

}  // namespace ainode
