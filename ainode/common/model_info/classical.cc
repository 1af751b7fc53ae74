#include "ainode/common/model_info/classical.h"

#include <cmath>
#include <ranges>

#include "ainode/common/base/text.h"
#include "ainode/common/base/units.h"

namespace ainode {

const std::string& ClassicalSpec::all_names() {
  static const std::string names = join(std::views::transform(kMethods, &Method::name), ",");
  return names;
}

ClassicalSpec::ClassicalSpec(std::string_view name)
    : method(std::ranges::find(kMethods, name, &Method::name) - kMethods.begin()) {
  family = name;
  output = Output::kNormal;
  is_fitted = true;
  context_limit = kMethods.at(method).context_limit;
  patch_length = 16;
  steps_per_pass = 1 << 15;
}

// A fit's arrays are no tensors, so they count as its state.
Work ClassicalSpec::work(const RequestShape& shape) const {
  constexpr int64_t kArrays = 12;
  // Setting a fit up takes about as long as this much history.
  constexpr int64_t kSetUpPatches = 8;
  const int64_t patches = divide_up(shape.context_length, patch_length) + kSetUpPatches;
  const double cost = shape.season == 1 ? kMethods[method].cost : kMethods[method].seasonal_cost;
  const auto tokens = static_cast<int64_t>(std::ceil(cost * static_cast<double>(patches)));
  Work work{.first_pass = {.tokens = tokens, .rows = 1},
            .input_bytes = kDoubleBytes * shape.context_length,
            .output_bytes = kDoubleBytes * lines(shape) * shape.horizon};
  work.state_bytes = 16 * kKiB + kArrays * kDoubleBytes *
                                     (shape.context_length + shape.horizon + 2 * shape.season);
  return work;
}

}  // namespace ainode
