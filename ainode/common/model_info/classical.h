#pragma once

#include <array>
#include <string>
#include <string_view>

#include "ainode/common/model_info/model_spec.h"

namespace ainode {

// The spec of one classical method, which is fitted to each series and so has no weights. Users see
// each method as a model, but all of them share one queue and the same pools.
struct ClassicalSpec final : ModelSpec {
  struct Method {
    // As classical::forecast takes it.
    std::string_view name;
    // A fit cannot be interrupted, so this keeps it to about a second.
    int64_t context_limit;
    // The measured time of a fit, without a season and with one, where that of `ets` without is 1.
    // Tokens are scaled by it, so that they stand for about the same time in every method.
    double cost;
    double seasonal_cost;
  };
  static constexpr std::array kMethods = {
      Method{"ets", 16'384, 1, 3},
      Method{"theta", 16'384, 0.04, 0.06},
      Method{"arima", 4096, 1.5, 8},
      Method{"stl", 16'384, 1, 1.2},
  };
  // "ets,theta,…", which is what a classical pool shows as its model.
  static const std::string& all_names();

  // `name` is that of one of kMethods.
  explicit ClassicalSpec(std::string_view name);
  Work work(const RequestShape& shape) const override;
  std::vector<TensorShape> tensors() const override { return {}; }

  // An index into kMethods.
  uint8_t method = 0;
};

}  // namespace ainode
