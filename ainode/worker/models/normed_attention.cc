#include "ainode/worker/models/normed_attention.h"

#include <ATen/ops/cat.h>

namespace ainode {

at::Tensor NormedAttention::run(const at::Tensor& hidden, const AttentionPlan& plan) const {
  at::Tensor input = backend.rms_norm(hidden, input_norm, epsilon, precision);
  const std::vector<at::Tensor> halves = keys_values->apply(input, Activation::kNone).chunk(2, 1);
  backend.norm_and_rotate(halves[0], key_norm, epsilon, plan.keys);
  at::Tensor state = hidden;
  if (plan.queried_tokens.defined()) {
    input = input.index_select(0, plan.queried_tokens);
    state = hidden.index_select(0, plan.queried_tokens);
  }
  input = queries->apply(input, Activation::kNone);
  backend.norm_and_rotate(input, query_norm, epsilon, plan.queries);
  output->add_to(plan.attention->apply(input, halves[0], halves[1]), state);
  return state;
}

at::Tensor rotation_table(const at::Tensor& cosines, const at::Tensor& sines) {
  return at::cat({cosines, cosines, sines.neg(), sines}, 2);
}

}  // namespace ainode
