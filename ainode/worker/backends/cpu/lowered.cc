#include "ainode/worker/backends/cpu/lowered.h"

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include "ainode/common/base/error.h"
#include "ainode/worker/backends/cpu/panels.h"

namespace ainode {
namespace {

// `rows` is [outputs, inputs] of a narrow type. Neighbouring inputs share a word.
at::Tensor to_panels(const at::Tensor& rows) {
  return rows.contiguous().view(at::kInt).unflatten(0, {-1, kPanelWidth}).mT().contiguous();
}

// As multiply_sparse_bfloat16 reads them.
at::Tensor to_double_panels(const at::Tensor& rows) {
  return rows.unflatten(0, {-1, 2, kPanelWidth}).permute({0, 3, 2, 1}).contiguous();
}

class LoweredLinear final : public PanelLinear {
 public:
  LoweredLinear(const at::Tensor& weight, const at::Tensor& bias, Inputs inputs,
                Precision precision)
      : PanelLinear(weight, bias),
        is_int8_(precision == Precision::kInt8),
        // A dense product in int8 takes no longer than skipping zeros would.
        skips_zeros_(inputs == Inputs::kMostlyZero && !is_int8_ &&
                     weight.size(0) % (2 * kPanelWidth) == 0),
        // Zeros are exact as they are.
        spreads_(inputs == Inputs::kDense && is_int8_) {
    if (!is_int8_) {
      packed_ = (skips_zeros_ ? to_double_panels : to_panels)(weight.to(at::kBFloat16));
      return;
    }
    const at::Tensor rounded = weight.clone(at::MemoryFormat::Contiguous);
    auto* all = rounded.data_ptr<float>();
    if (spreads_) kLoweredKernels.spread(all, rounded.numel(), all);
    output_scales_ = rounded.abs().amax(1, /*keepdim=*/true).div_(127).clamp_min_(1e-30);
    rounded.div_(output_scales_).round_();
    output_sums_ = rounded.sum(1).to(at::kInt);
    packed_ = to_panels(rounded.to(at::kChar));
  }

 private:
  void multiply(PanelProduct product) const override {
    const LoweredKernels& kernels = kLoweredKernels;
    product.weights = static_cast<const float*>(packed_.data_ptr());
    if (skips_zeros_) {
      multiply_mostly_zero(kCpuKernelsV4, kernels.multiply_sparse_bfloat16, 2 * kPanelWidth,
                           product);
      return;
    }
    constexpr int64_t kTokensPerTask = 8;
    const int64_t words = product.inputs / (is_int8_ ? 4 : 2);
    const at::Tensor lowered = at::empty({product.tokens, words}, at::kFloat);
    const at::Tensor scales = at::empty({product.tokens, sizeof(TokenScale)}, at::kByte);
    const at::Tensor scratch = at::empty({at::get_num_threads(), product.inputs}, at::kFloat);
    auto* x = lowered.data_ptr<float>();
    auto* token_scales = static_cast<TokenScale*>(scales.data_ptr());
    at::parallel_for(0, product.tokens, kTokensPerTask, [&](int64_t begin, int64_t end) {
      float* own = scratch.data_ptr<float>() + at::get_thread_num() * product.inputs;
      for (int64_t token = begin; token < end; ++token) {
        const float* row = product.x + token * product.inputs;
        if (spreads_) kernels.spread(row, product.inputs, own);
        if (is_int8_) {
          token_scales[token] =
              kernels.to_int8(spreads_ ? own : row, product.inputs, x + token * words);
        } else {
          kernels.to_bfloat16(row, product.inputs, x + token * words);
        }
      }
    });
    product.x = x;
    product.inputs = words;
    if (is_int8_) {
      product.token_scales = token_scales;
      product.output_scales = output_scales_.data_ptr<float>();
      product.output_sums = output_sums_.data_ptr<int32_t>();
    }
    multiply_panels(is_int8_ ? kernels.multiply_int8 : kernels.multiply_bfloat16, product);
  }

  bool is_int8_;
  bool skips_zeros_;
  bool spreads_;
  at::Tensor packed_;
  at::Tensor output_scales_;
  at::Tensor output_sums_;
};

}  // namespace

bool can_lower(int64_t inputs, int64_t outputs) {
  return fits_panels(inputs) && inputs % 64 == 0 && outputs % kPanelWidth == 0;
}

std::unique_ptr<Linear> make_lowered_linear(const at::Tensor& weight, const at::Tensor& bias,
                                            Inputs inputs, Precision precision) {
  AINODE_ASSERT(precision != Precision::kFloat32 && can_lower(weight.size(1), weight.size(0)));
  return std::make_unique<LoweredLinear>(weight, bias, inputs, precision);
}

}  // namespace ainode
