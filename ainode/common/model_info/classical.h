#pragma once

#include <array>
#include <string_view>

#include "ainode/common/model_info/model_spec.h"

namespace ainode {

// A model that is fitted to each series, and so has no weights. Each is a family of its own.
struct ClassicalSpec final : ModelSpec {
  static constexpr std::array<std::string_view, 4> kFamilies = {"ets", "theta", "arima", "stl"};

  // `name` is one of those.
  explicit ClassicalSpec(std::string_view name);
  Work work(const RequestShape& shape) const override;
  std::vector<TensorShape> tensors() const override { return {}; }
};

}  // namespace ainode
