#include "ainode/common/model_info/classical.h"

#include "ainode/common/base/units.h"

namespace ainode {

ClassicalSpec::ClassicalSpec(std::string_view name) {
  family = name;
  output = Output::kNormal;
  is_fitted = true;
  // A fit cannot be interrupted, so these keep it to about a second.
  context_limit = name == "arima" ? 4096 : 16'384;
  patch_length = 16;
  steps_per_pass = 1 << 15;
}

// A fit's arrays are no tensors, so they count as its state.
Work ClassicalSpec::work(const RequestShape& shape) const {
  constexpr int64_t kArrays = 12;
  const int64_t patches = divide_up(shape.context_length, patch_length);
  // A season brings several times as many forms to try.
  const int64_t further = shape.season == 1 ? 0 : patches * (family == "arima" ? 8 : 2);
  Work work{.first_pass = {.tokens = patches, .rows = 1, .further_effort = further},
            .input_bytes = kDoubleBytes * shape.context_length,
            .output_bytes = kDoubleBytes * lines(shape) * shape.horizon};
  work.state_bytes = 16 * kKiB + kArrays * kDoubleBytes *
                                     (shape.context_length + shape.horizon + 2 * shape.season);
  return work;
}

}  // namespace ainode
