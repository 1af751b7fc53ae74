#pragma once

#include <cstdint>
#include <vector>

#include "ainode/common/model_info/model_spec.h"

namespace ainode {

// The spec of a model that predicts quantiles, and reaches a horizon longer than one pass by
// appending several quantile paths to the context and reading it again. Its requests are Rollouts.
struct UnrollingSpec : ModelSpec {
  Work work(const RequestShape& shape) const override;

  // Of one path of a request, in a pass that reads `context_length` steps and predicts `steps`.
  virtual PassSize pass_size(const RequestShape& shape, int64_t context_length,
                             int64_t steps) const = 0;
  // The quantile levels along which a long horizon is unrolled.
  virtual const std::vector<double>& path_levels(const RequestShape& shape) const = 0;
  // How many of a path's latest steps a later pass reads.
  virtual int64_t most_unrolled_context(const RequestShape& /*shape*/) const {
    return context_limit;
  }
};

}  // namespace ainode
