#include "ainode/worker/backends/cuda/backend.h"

#include <ATen/ops/silu.h>

#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"
#include "ainode/worker/backends/cuda/accelerator.h"
#include "ainode/worker/backends/cuda/attention.h"
#include "ainode/worker/backends/head_rotations.h"

namespace ainode {
namespace {

using enum Optimisation;

// A shorter copy is over before a second stream would pay for itself.
constexpr size_t kLeastOverlappedBytes = 256 * kKiB;

// Tensor cores may cut a float32 to TF32 and not round it, which would shrink every product a
// little.
at::Tensor rounded_to_tf32(const at::Tensor& floats) {
  constexpr int32_t kUnit = 1 << 13;
  return floats.view(at::kInt).add(kUnit / 2).bitwise_and_(-kUnit).view(at::kFloat);
}

class CudaLinear final : public Linear {
 public:
  // The tensors are on the device, in the type of the layer's inputs and outputs.
  CudaLinear(const Accelerator& accelerator, at::Tensor weight, at::Tensor bias, bool allows_tf32,
             OptimisationSet enabled)
      : accelerator_(accelerator),
        weight_(std::move(weight)),
        bias_(std::move(bias)),
        // cuBLAS fuses a ReLU only together with a bias.
        bias_before_relu_(bias_.defined() ? bias_ : weight_.new_zeros({weight_.size(0)})),
        allows_tf32_(allows_tf32),
        enabled_(enabled) {}

  at::Tensor apply(const at::Tensor& x, Activation activation) const override {
    const bool fuses_relu = activation == Activation::kRelu && enabled_.has(kFusedRelu);
    at::Tensor y = accelerator_.multiply({x.to(weight_.scalar_type()), weight_, allows_tf32_},
                                         fuses_relu ? bias_before_relu_ : bias_, fuses_relu);
    if (activation == Activation::kSilu) return at::silu_(y);
    return activation == Activation::kRelu && !fuses_relu ? y.relu_() : y;
  }

  void add_to(const at::Tensor& x, const at::Tensor& sum) const override {
    AINODE_ASSERT(sum.scalar_type() == at::kFloat);
    if (weight_.scalar_type() != at::kFloat && !enabled_.has(kFusedResidual)) {
      sum.add_(apply(x, Activation::kNone));
      return;
    }
    accelerator_.multiply_add({x.to(weight_.scalar_type()), weight_, allows_tf32_}, sum);
    if (bias_.defined()) sum.add_(bias_);
  }

 private:
  const Accelerator& accelerator_;
  at::Tensor weight_;
  at::Tensor bias_;
  at::Tensor bias_before_relu_;
  bool allows_tf32_;
  OptimisationSet enabled_;
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(std::shared_ptr<const Accelerator> accelerator, OptimisationSet enabled)
      : accelerator_(std::move(accelerator)),
        portable_(make_portable_backend(accelerator_->device())),

        enabled_(enabled) {}

  at::Tensor to_device(const at::Tensor& host_tensor) const override {
    return overlaps(host_tensor) ? accelerator_->upload(host_tensor)
                                 : portable_->to_device(host_tensor);
  }

  std::unique_ptr<Download> to_host(const at::Tensor& contiguous) const override {
    const at::Tensor floats = contiguous.to(at::kFloat);
    return overlaps(floats) ? accelerator_->download(floats) : portable_->to_host(floats);
  }

  bool offloads_scaling() const override { return enabled_.has(kDeviceScaling); }

  std::unique_ptr<Linear> linear(const at::Tensor& weight, const at::Tensor& bias,
                                 Inputs /*inputs*/, Precision precision) const override {
    // Rounded on the host, so that the device never holds a float32 copy.
    const auto place = [&](const at::Tensor& tensor) {
      if (!tensor.defined()) return tensor;
      return tensor.to(type_for(precision)).contiguous().to(at::Device(accelerator_->device()));
    };
    const bool is_tf32 = precision == Precision::kTf32 && enabled_.has(kTf32);
    return std::make_unique<CudaLinear>(*accelerator_,
                                        place(is_tf32 ? rounded_to_tf32(weight) : weight),
                                        place(bias), is_tf32, enabled_);
  }

  at::Tensor rms_norm(const at::Tensor& x, const at::Tensor& weight, double epsilon,
                      Precision readers) const override {
    if (!enabled_.has(kFusedNorm))
      return portable_->rms_norm(x.to(at::kFloat), weight, epsilon, readers);
    at::Tensor normed = x.new_empty(x.sizes(), type_for(readers));
    accelerator_->launch(Kernel::kRmsNorm, {.tasks = x.size(0),
                                            .in = matrix_of(x),
                                            .out = matrix_of(normed),
                                            .heads = 1,
                                            .width = static_cast<int32_t>(x.size(1)),
                                            .weight = matrix_of(weight),
                                            .epsilon = static_cast<float>(epsilon)});
    return normed;
  }

  at::Tensor rotate_and_norm(const at::Tensor& x, const at::Tensor& rotary,
                             const at::Tensor& weight, double epsilon) const override {
    if (!enabled_.has(kFusedRotation)) {
      return portable_->rotate_and_norm(x.to(at::kFloat), rotary, weight, epsilon)
          .to(x.scalar_type());
    }
    const auto width = static_cast<int32_t>(weight.size(0));
    const auto heads = static_cast<int32_t>(x.size(1) / width);
    at::Tensor normed = x.new_empty(x.sizes());
    accelerator_->launch(Kernel::kRotateAndNorm, {.tasks = x.size(0) * heads,
                                                  .in = matrix_of(x),
                                                  .out = matrix_of(normed),
                                                  .heads = heads,
                                                  .width = width,
                                                  .weight = matrix_of(weight),
                                                  .epsilon = static_cast<float>(epsilon),
                                                  .rotary = matrix_of(rotary.view({-1, width}))});
    return normed;
  }

  void norm_and_rotate(const at::Tensor& x, const at::Tensor& weight, double epsilon,
                       const HeadRotations& rotations) const override {
    if (!enabled_.has(kFusedRotation)) {
      portable_->norm_and_rotate(x, weight, epsilon, rotations);
      return;
    }
    accelerator_->launch(Kernel::kNormAndRotate,
                         {.tasks = x.size(0) * weight.size(0),
                          .in = matrix_of(x),
                          .out = matrix_of(x),
                          .heads = static_cast<int32_t>(weight.size(0)),
                          .width = static_cast<int32_t>(weight.size(1)),
                          .weight = matrix_of(weight),
                          .epsilon = static_cast<float>(epsilon),
                          .rotary = matrix_of(rotations.table.flatten(0, 1)),
                          .positions = rotations.entries.const_data_ptr<int32_t>(),
                          .gains = rotations.gains.const_data_ptr<float>(),
                          .table_heads = static_cast<int32_t>(rotations.table.size(1))});
  }

  std::unique_ptr<Attention> attention(AttentionLayout layout,
                                       const AttentionOptions& options) const override {
    if (!enabled_.has(kPackedAttention) || !can_pack(layout, options))
      return in_float32(portable_->attention(std::move(layout), options));
    return make_packed_attention(*accelerator_, *portable_, layout, options,
                                 enabled_.has(kFusedRotation));
  }

 private:
  at::ScalarType type_for(Precision precision) const {
    const bool is_lowered = precision == Precision::kBfloat16 && enabled_.has(kBfloat16);
    return is_lowered ? at::kBFloat16 : at::kFloat;
  }

  bool overlaps(const at::Tensor& copied) const {
    return enabled_.has(kOverlappedCopies) && copied.nbytes() >= kLeastOverlappedBytes;
  }

  std::shared_ptr<const Accelerator> accelerator_;
  std::unique_ptr<Backend> portable_;
  OptimisationSet enabled_;
};

}  // namespace

kernels::Matrix matrix_of(const at::Tensor& tensor) {
  const bool is_bfloat16 = tensor.scalar_type() == at::kBFloat16;
  const int64_t row_stride = tensor.dim() == 1 ? 0 : tensor.stride(0);
  AINODE_ASSERT(is_bfloat16 || tensor.scalar_type() == at::kFloat);
  AINODE_ASSERT(tensor.stride(-1) == 1 && row_stride % 4 == 0 && tensor.storage_offset() % 4 == 0);
  return {tensor.data_ptr(), row_stride, is_bfloat16};
}

std::unique_ptr<Backend> make_cuda_backend(std::shared_ptr<const Accelerator> accelerator,
                                           OptimisationSet enabled) {
  if (enabled.empty()) return make_portable_backend(accelerator->device());
  return std::make_unique<CudaBackend>(std::move(accelerator), enabled);
}

}  // namespace ainode
