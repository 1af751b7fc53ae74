#include "ainode/worker/backends/cpu/linear.h"

#include <ATen/core/Tensor.h>

#include "ainode/common/base/units.h"
#include "ainode/worker/backends/cpu/onednn.h"
#include "ainode/worker/backends/cpu/panels.h"

namespace ainode {
namespace {

at::Tensor in_whole_panels(const at::Tensor& bias) {
  if (!bias.defined()) return bias;
  at::Tensor padded = bias.new_zeros({round_up(bias.size(0), kPanelWidth)});
  padded.narrow(0, 0, bias.size(0)).copy_(bias);
  return padded;
}

class Float32Linear final : public PanelLinear {
 public:
  Float32Linear(const at::Tensor& weight, const at::Tensor& bias, Inputs inputs,
                const CpuKernels& kernels)
      : PanelLinear(weight, in_whole_panels(bias)),
        kernels_(kernels),
        skips_zeros_(inputs == Inputs::kMostlyZero),
        packed_(pack_in_panels(weight)) {}

 private:
  void multiply(PanelProduct product) const override {
    product.weights = static_cast<const float*>(packed_.data_ptr());
    if (skips_zeros_) {
      multiply_mostly_zero(kernels_, kernels_.multiply_sparse, kPanelWidth, product);
    } else {
      multiply_panels(kernels_.multiply_dense, product);
    }
  }

  const CpuKernels& kernels_;
  bool skips_zeros_;
  at::Tensor packed_;
};

}  // namespace

std::unique_ptr<Linear> make_packed_linear(const at::Tensor& weight, const at::Tensor& bias,
                                           Inputs inputs, const CpuKernels& kernels) {
  const bool is_ours_faster = inputs == Inputs::kMostlyZero || &kernels != &kCpuKernelsV2;
  // Also with a last panel to pad: oneDNN would generate code for each number of tokens, and round
  // differently in each.
  if (is_ours_faster && fits_panels(weight.size(1))) {
    return std::make_unique<Float32Linear>(weight, bias, inputs, kernels);
  }
  return make_onednn_linear(weight, bias);
}

}  // namespace ainode
