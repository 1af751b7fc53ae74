#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include "ainode/common/base/error.h"
#include "ainode/worker/backends/backend.h"
#include "ainode/worker/backends/cpu/dispatch.h"
#include "ainode/worker/backends/cpu/linear.h"
#include "ainode/worker/backends/cpu/lowered.h"
#include "ainode/worker/backends/cpu/tasks.h"
#include "ainode/worker/backends/head_rotations.h"
#include "ainode/worker/backends/host_download.h"
#include "ainode/worker/backends/rotary.h"

namespace ainode {
namespace {

// Works on the packed tokens where they lie: no padding, no mask, and no matrix of scores.
class CpuAttention final : public Attention {
 public:
  CpuAttention(const Float32Kernels& kernels, AttentionLayout layout,
               const AttentionOptions& options)
      : kernels_(kernels), layout_(std::move(layout)), options_(options) {
    if (options.rotary_base > 0) rotary_ = rotary_table(layout_, options);
    const auto longest =
        std::ranges::max(layout_.segments, {}, &AttentionLayout::Segment::key_count);
    scratch_floats_ = kernels.attention_scratch_floats(longest.key_count, options.head_width);
  }

  at::Tensor apply(const at::Tensor& queries, const at::Tensor& keys,
                   const at::Tensor& values) const override {
    AINODE_ASSERT(queries.stride(1) == 1 && keys.stride(1) == 1 && values.stride(1) == 1);
    const int64_t heads = queries.size(1) / options_.head_width;
    const int64_t tasks = std::ssize(layout_.segments) * heads;
    const int64_t threads = std::min<int64_t>(at::get_num_threads(), tasks);
    at::Tensor out = at::empty(queries.sizes(), at::kFloat);
    const at::Tensor scratch = at::empty({threads, scratch_floats_}, at::kFloat);
    const HeadAttention whole = describe(queries, keys, values, out);

    share_tasks(tasks, [&](int64_t task, int64_t thread) {
      attend(whole, layout_.segments[task / heads], task % heads,
             scratch.data_ptr<float>() + thread * scratch_floats_);
    });
    return out;
  }

 private:
  // The task for head 0, starting at the first segment.
  HeadAttention describe(const at::Tensor& queries, const at::Tensor& keys,
                         const at::Tensor& values, const at::Tensor& out) const {
    const at::Tensor* bias = options_.position_bias;
    const int64_t reach = bias == nullptr ? 0 : bias->size(1) / 2;
    return {.queries = {queries.data_ptr<float>(), queries.stride(0), layout_.queries.data(), 0,
                        layout_.query_positions.data()},
            .keys = {keys.data_ptr<float>(), keys.stride(0), layout_.keys.data(), 0,
                     layout_.key_positions.data()},
            .values = values.data_ptr<float>(),
            .value_stride = values.stride(0),
            .out = out.data_ptr<float>(),
            .out_stride = out.stride(0),
            .width = options_.head_width,
            .rotary = rotary_.empty() ? nullptr : rotary_.data(),
            .bias = bias == nullptr ? nullptr : bias->data_ptr<float>() + reach,
            .bias_reach = reach,
            .is_causal = options_.is_causal};
  }

  void attend(HeadAttention task, const AttentionLayout::Segment& segment, int64_t head,
              float* scratch) const {
    const int64_t channel = head * task.width;
    task.queries.data += channel;
    task.queries.numbers += segment.first_query;
    task.queries.count = segment.query_count;
    task.keys.data += channel;
    task.keys.numbers += segment.first_key;
    task.keys.count = segment.key_count;
    task.values += channel;
    task.out += channel;
    if (task.bias != nullptr) task.bias += head * (2 * task.bias_reach + 1);
    task.scratch = scratch;
    kernels_.attend(task);
  }

  Float32Kernels kernels_;
  AttentionLayout layout_;
  AttentionOptions options_;
  std::vector<float> rotary_;
  int64_t scratch_floats_ = 0;
};

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const CpuKernels& kernels) : kernels_(kernels) {}

  at::Tensor to_device(const at::Tensor& host_tensor) const override { return host_tensor; }
  std::unique_ptr<Download> to_host(const at::Tensor& contiguous) const override {
    return std::make_unique<HostDownload>(contiguous);
  }

  std::unique_ptr<Linear> linear(const at::Tensor& weight, const at::Tensor& bias, Inputs inputs,
                                 Precision precision) const override {
    const bool is_lowered = precision == Precision::kBfloat16 || precision == Precision::kInt8;
    if (is_lowered && can_lower(weight.size(1), weight.size(0))) {
      return make_lowered_linear(weight, bias, inputs, precision, kernels_);
    }
    return make_packed_linear(weight, bias, inputs, kernels_.float32);
  }

  at::Tensor rms_norm(const at::Tensor& x, const at::Tensor& weight, double epsilon,
                      Precision /*readers*/) const override {
    AINODE_ASSERT(x.is_contiguous());
    at::Tensor normed = at::empty(x.sizes(), at::kFloat);
    const int64_t width = x.size(1);
    const float* in = x.data_ptr<float>();
    const float* factors = weight.data_ptr<float>();
    auto* out = normed.data_ptr<float>();
    at::parallel_for(0, x.size(0), kTokensPerTask, [&](int64_t begin, int64_t end) {
      for (int64_t token = begin; token < end; ++token) {
        kernels_.float32.rms_norm(in + token * width, factors, static_cast<float>(epsilon), width,
                                  out + token * width);
      }
    });
    return normed;
  }

  at::Tensor rotate_and_norm(const at::Tensor& x, const at::Tensor& rotary,
                             const at::Tensor& weight, double epsilon) const override {
    AINODE_ASSERT(x.stride(1) == 1);
    at::Tensor normed = at::empty(x.sizes(), at::kFloat);
    const int64_t width = weight.size(0);
    const float* factors = weight.data_ptr<float>();
    at::parallel_for(0, x.size(0), kTokensPerTask, [&](int64_t begin, int64_t end) {
      for (int64_t token = begin; token < end; ++token) {
        const float* in = x.data_ptr<float>() + token * x.stride(0);
        const float* angles = rotary.data_ptr<float>() + token * width;
        float* out = normed.data_ptr<float>() + token * x.size(1);
        for (int64_t head = 0; head < x.size(1); head += width) {
          kernels_.float32.rotate(in + head, angles, width, out + head);
          kernels_.float32.rms_norm(out + head, factors, static_cast<float>(epsilon), width,
                                    out + head);
        }
      }
    });
    return normed;
  }

  void norm_and_rotate(const at::Tensor& x, const at::Tensor& weight, double epsilon,
                       const HeadRotations& rotations) const override {
    AINODE_ASSERT(x.stride(1) == 1);
    const int64_t heads = weight.size(0);
    const int64_t width = weight.size(1);
    const at::Tensor table = rotations.table.expand({-1, heads, -1});
    const float* weights = weight.data_ptr<float>();
    at::parallel_for(0, x.size(0), kTokensPerTask, [&](int64_t begin, int64_t end) {
      for (int64_t token = begin; token < end; ++token) {
        float* channels = x.data_ptr<float>() + token * x.stride(0);
        const float* factors = table.data_ptr<float>() +
                               rotations.entries.data_ptr<int32_t>()[token] * table.stride(0);
        const float gain = rotations.gains.data_ptr<float>()[token];
        for (int64_t head = 0; head < heads; ++head, channels += width) {
          kernels_.float32.rms_norm(channels, weights + head * width, static_cast<float>(epsilon),
                                    width, channels);
          kernels_.float32.mix_pairs(channels, factors + head * table.stride(1), gain, width);
        }
      }
    });
  }

  std::unique_ptr<Attention> attention(AttentionLayout layout,
                                       const AttentionOptions& options) const override {
    return std::make_unique<CpuAttention>(kernels_.float32, std::move(layout), options);
  }

 private:
  static constexpr int64_t kTokensPerTask = 16;

  CpuKernels kernels_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(int threads, CpuIsa isa) {
  std::optional<CpuKernels> kernels = kernels_for(isa);
  if (!kernels) kernels = kernels_for(CpuIsa::kAvx512);
  AINODE_ASSERT(kernels);
  at::set_num_threads(threads);
  return std::make_unique<CpuBackend>(*kernels);
}

}  // namespace ainode
