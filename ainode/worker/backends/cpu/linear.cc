#include "ainode/worker/backends/cpu/linear.h"

#include <ATen/core/Tensor.h>

#include <algorithm>

#include "ainode/common/base/units.h"
#include "ainode/worker/backends/cpu/panels.h"

namespace ainode {
namespace {

at::Tensor in_whole_panels(const at::Tensor& bias) {
  if (!bias.defined()) return bias;
  at::Tensor padded = bias.new_zeros({round_up(bias.size(0), kPanelWidth)});
  padded.narrow(0, 0, bias.size(0)).copy_(bias);
  return padded;
}

// [panels][inputs][kPanelWidth], with zeros up to a whole panel and a whole vector of inputs.
at::Tensor pack_in_panels(const at::Tensor& weight) {
  const int64_t outputs = weight.size(0);
  const int64_t inputs = weight.size(1);
  const at::Tensor packed = weight.new_zeros(
      {divide_up(outputs, kPanelWidth), round_up(inputs, kInputsPerVector), kPanelWidth});
  for (int64_t first = 0; first < outputs; first += kPanelWidth) {
    const int64_t count = std::min(kPanelWidth, outputs - first);
    packed[first / kPanelWidth]
        .narrow(0, 0, inputs)
        .narrow(1, 0, count)
        .copy_(weight.narrow(0, first, count).t());
  }
  return packed;
}

class Float32Linear final : public PanelLinear {
 public:
  Float32Linear(const at::Tensor& weight, const at::Tensor& bias, Inputs inputs,
                const Float32Kernels& kernels)
      : PanelLinear(weight, in_whole_panels(bias)),
        kernels_(kernels),
        packed_(pack_in_panels(weight)),
        skips_zeros_(inputs == Inputs::kMostlyZero && fits_panels(packed_.size(1))) {}

 private:
  void multiply(PanelProduct product) const override {
    product.weights = static_cast<const float*>(packed_.data_ptr());
    product.panel_floats = packed_.stride(0);
    at::Tensor padded;
    if (const int64_t inputs = packed_.size(1); inputs != product.inputs) {
      padded = packed_.new_zeros({product.tokens, inputs});
      auto* const x = static_cast<float*>(padded.data_ptr());
      for (int64_t token = 0; token < product.tokens; ++token)
        std::copy_n(product.x + token * product.inputs, product.inputs, x + token * inputs);
      product.x = x;
      product.inputs = inputs;
    }
    if (skips_zeros_) {
      multiply_mostly_zero({kernels_.find_nonzeros, kernels_.multiply_sparse}, product);
    } else {
      multiply_panels(kernels_.multiply_dense, product);
    }
  }

  Float32Kernels kernels_;
  at::Tensor packed_;
  bool skips_zeros_;
};

}  // namespace

std::unique_ptr<Linear> make_packed_linear(const at::Tensor& weight, const at::Tensor& bias,
                                           Inputs inputs, const Float32Kernels& kernels) {
  return std::make_unique<Float32Linear>(weight, bias, inputs, kernels);
}

}  // namespace ainode
