#include "ainode/worker/backends/cpu/lowered.h"

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include "ainode/common/base/error.h"
#include "ainode/worker/backends/cpu/panels.h"

namespace ainode {
namespace {

constexpr int64_t kTokensPerRounding = 8;

// `rows` is [outputs, inputs] of a narrow type. Neighbouring inputs that fill one element of the
// type `group` stay together.
at::Tensor to_panels(const at::Tensor& rows, at::ScalarType group) {
  return rows.contiguous().view(group).unflatten(0, {-1, kPanelWidth}).mT().contiguous();
}

// As the sparse bfloat16 product reads them.
at::Tensor to_double_panels(const at::Tensor& rows) {
  return rows.unflatten(0, {-1, 2, kPanelWidth}).permute({0, 3, 2, 1}).contiguous();
}

void use_weights(const at::Tensor& panels, PanelProduct& product) {
  product.weights = static_cast<const float*>(panels.data_ptr());
  product.panel_floats = panels.stride(0) * panels.element_size() / int64_t{sizeof(float)};
}

class Bfloat16Linear final : public PanelLinear {
 public:
  Bfloat16Linear(const at::Tensor& weight, const at::Tensor& bias, Inputs inputs,
                 const Float32Kernels& float32, const Bfloat16Kernels& kernels)
      : PanelLinear(weight, bias),
        float32_(float32),
        kernels_(kernels),
        skips_zeros_(inputs == Inputs::kMostlyZero && weight.size(0) % (2 * kPanelWidth) == 0),
        packed_(skips_zeros_ ? to_double_panels(weight.to(at::kBFloat16))
                             : to_panels(weight.to(at::kBFloat16), at::kInt)) {}

 private:
  void multiply(PanelProduct product) const override {
    use_weights(packed_, product);
    if (skips_zeros_) {
      multiply_mostly_zero({float32_.find_nonzeros, kernels_.multiply_sparse, 2 * kPanelWidth},
                           product);
      return;
    }
    const int64_t words = product.inputs / 2;
    const at::Tensor rounded = at::empty({product.tokens + kTokenSlack, words}, at::kFloat);
    auto* x = rounded.data_ptr<float>();
    at::parallel_for(0, product.tokens, kTokensPerRounding, [&](int64_t begin, int64_t end) {
      kernels_.round(product.x + begin * product.inputs, (end - begin) * product.inputs,
                     x + begin * words);
    });
    product.x = x;
    product.inputs = words;
    multiply_panels(kernels_.multiply_dense, product);
  }

  Float32Kernels float32_;
  Bfloat16Kernels kernels_;
  bool skips_zeros_;
  at::Tensor packed_;
};

class Int8Linear final : public PanelLinear {
 public:
  Int8Linear(const at::Tensor& weight, const at::Tensor& bias, Inputs inputs,
             const Float32Kernels& float32, const Int8Kernels& kernels)
      : PanelLinear(weight, bias),
        float32_(float32),
        kernels_(kernels),
        skips_zeros_(inputs == Inputs::kMostlyZero && kernels.multiply_sparse != nullptr),
        // Zeros are exact as they are.
        spreads_(inputs == Inputs::kDense) {
    const at::Tensor rounded = weight.clone(at::MemoryFormat::Contiguous);
    auto* all = rounded.data_ptr<float>();
    if (spreads_) kernels.spread(all, rounded.numel(), all);
    output_scales_ = rounded.abs().amax(1, /*keepdim=*/true).div_(127).clamp_min_(1e-30);
    rounded.div_(output_scales_).round_();
    output_sums_ = rounded.sum(1).to(at::kInt);
    const at::ScalarType word = kernels.inputs_per_word == 4 ? at::kInt : at::kShort;
    packed_ = to_panels(rounded.to(at::kChar), skips_zeros_ ? at::kChar : word);
  }

 private:
  void multiply(PanelProduct product) const override {
    use_weights(packed_, product);
    product.output_scales = output_scales_.data_ptr<float>();
    product.output_sums = output_sums_.data_ptr<int32_t>();
    if (skips_zeros_) {
      multiply_mostly_zero({.find_nonzeros = float32_.find_nonzeros,
                            .multiply = kernels_.multiply_sparse,
                            .round_nonzeros = kernels_.round_nonzeros},
                           product);
      return;
    }
    const int64_t words = product.inputs / kernels_.inputs_per_word;
    const at::Tensor rounded = at::empty({product.tokens + kTokenSlack, words}, at::kFloat);
    const at::Tensor scales = at::empty({product.tokens, sizeof(TokenScale)}, at::kByte);
    const at::Tensor scratch = at::empty({at::get_num_threads(), product.inputs}, at::kFloat);
    auto* x = rounded.data_ptr<float>();
    auto* token_scales = static_cast<TokenScale*>(scales.data_ptr());
    at::parallel_for(0, product.tokens, kTokensPerRounding, [&](int64_t begin, int64_t end) {
      float* own = scratch.data_ptr<float>() + at::get_thread_num() * product.inputs;
      for (int64_t token = begin; token < end; ++token) {
        const float* row = product.x + token * product.inputs;
        if (spreads_) kernels_.spread(row, product.inputs, own);
        token_scales[token] =
            kernels_.round(spreads_ ? own : row, product.inputs, x + token * words);
      }
    });
    product.x = x;
    product.inputs = words;
    product.token_scales = token_scales;
    multiply_panels(kernels_.multiply_dense, product);
  }

  Float32Kernels float32_;
  Int8Kernels kernels_;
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
                                            Inputs inputs, Precision precision,
                                            const CpuKernels& kernels) {
  AINODE_ASSERT(can_lower(weight.size(1), weight.size(0)));
  if (precision == Precision::kInt8 && kernels.int8) {
    return std::make_unique<Int8Linear>(weight, bias, inputs, kernels.float32, *kernels.int8);
  }
  AINODE_ASSERT(precision == Precision::kBfloat16 && kernels.bfloat16);
  return std::make_unique<Bfloat16Linear>(weight, bias, inputs, kernels.float32, *kernels.bfloat16);
}

}  // namespace ainode
