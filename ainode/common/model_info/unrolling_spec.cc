#include "ainode/common/model_info/unrolling_spec.h"

#include <algorithm>

#include "ainode/common/base/units.h"

namespace ainode {

Work UnrollingSpec::work(const RequestShape& shape) const {
  const int64_t first_steps = std::min(shape.horizon, steps_per_pass);
  const int64_t known_steps = shape.rows > shape.targets ? shape.horizon : 0;

  Work work;
  work.passes = divide_up(shape.horizon, steps_per_pass);
  work.first_pass = pass_size(shape, shape.context_length, first_steps);
  const int64_t padding_numbers = shape.targets > 1 ? 1 : 0;
  work.input_bytes =
      kDoubleBytes * shape.rows * (shape.context_length + known_steps + padding_numbers);
  work.output_bytes = kDoubleBytes * shape.targets * std::ssize(levels) * shape.horizon;

  const int64_t paths = work.passes > 1 ? std::ssize(path_levels(shape)) : 1;
  const int64_t last_context = std::min(most_unrolled_context(shape),
                                        shape.context_length + (work.passes - 1) * steps_per_pass);
  if (work.passes > 1) {
    work.later_pass =
        pass_size(shape, last_context, std::min(shape.horizon - first_steps, first_steps)) * paths;
  }
  const int64_t path_values = last_context + first_steps + std::ssize(levels) * first_steps;
  work.state_bytes =
      work.input_bytes + work.output_bytes + kDoubleBytes * paths * shape.rows * path_values;
  return work;
}

}  // namespace ainode
