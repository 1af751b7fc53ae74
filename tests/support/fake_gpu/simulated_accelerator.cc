#include "tests/support/fake_gpu/simulated_accelerator.h"

#include <ATen/ops/from_blob.h>
#include <ATen/ops/mm.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <stdexcept>

#include "ainode/common/base/error.h"
#include "ainode/worker/backends/host_download.h"

namespace ainode::test {
namespace {

// Contiguous float32, in memory that no allocator of libtorch counts.
at::Tensor scratch(at::IntArrayRef sizes) {
  const auto values = std::make_shared<std::vector<float>>(c10::multiply_integers(sizes));
  return at::from_blob(values->data(), sizes, [values](void* /*data*/) {}, at::kFloat);
}

at::Tensor widened(const at::Tensor& tensor) { return scratch(tensor.sizes()).copy_(tensor); }

std::span<float> values_of(const at::Tensor& floats) {
  return {floats.data_ptr<float>(), static_cast<size_t>(floats.numel())};
}

// Cutting the bits off is the less accurate of the two ways in which GPUs do this.
at::Tensor as_factor(const at::Tensor& tensor, bool is_tf32) {
  at::Tensor factor = widened(tensor);
  if (!is_tf32) return factor;
  for (float& value : values_of(factor))
    value = kernels::float_of(kernels::bits_of(value) & ~0x1FFFU);
  return factor;
}

void require_aligned(const at::Tensor& input) {
  const int64_t unit = 16 / input.element_size();
  AINODE_ASSERT(input.dim() == 3 && input.stride(2) == 1);
  AINODE_ASSERT(input.stride(0) % unit == 0 && input.stride(1) % unit == 0);
  AINODE_ASSERT(input.storage_offset() % unit == 0);
}

std::span<const int32_t> starts_of(const PackedSegments& segments, int64_t tokens) {
  const std::span starts(segments.starts.const_data_ptr<int32_t>(), segments.starts.numel());
  AINODE_ASSERT(starts.front() == 0 && starts.back() == tokens);
  AINODE_ASSERT(std::ssize(starts) - 1 <= Accelerator::kMostSegments);
  for (size_t i = 1; i < starts.size(); ++i)
    AINODE_ASSERT(starts[i] - starts[i - 1] <= segments.longest);
  return starts;
}

// One head of one query. Rows of `keys` and `values` are `stride` apart.
void attend_once(std::span<const float> query, const float* keys, const float* values,
                 int64_t count, int64_t stride, bool is_bfloat16, float* out) {
  std::vector<float> scores(count);
  for (int64_t key = 0; key < count; ++key)
    scores[key] = std::transform_reduce(query.begin(), query.end(), keys + key * stride, 0.0F);
  const float highest = std::ranges::max(scores);
  float total = 0;
  for (int64_t key = 0; key < count; ++key) {
    float weight = std::exp(scores[key] - highest);
    total += weight;
    if (is_bfloat16) weight = at::BFloat16(weight);
    for (size_t i = 0; i < query.size(); ++i) out[i] += weight * values[key * stride + i];
  }
  for (size_t i = 0; i < query.size(); ++i) out[i] /= total;
}

class SimulatedAccelerator final : public Accelerator {
 public:
  explicit SimulatedAccelerator(GpuFault fault) : fault_(fault) {}

  std::string device() const override { return "cpu"; }

  void launch(Kernel kernel, const kernels::Arguments& arguments) const override {
#define AINODE_KERNEL(name) kernels::name,
    constexpr std::array kKernels = {AINODE_FOR_EACH_KERNEL(AINODE_KERNEL)};
#undef AINODE_KERNEL
    if (fault_ == GpuFault::kCrash) std::_Exit(1);
    if (fault_ == GpuFault::kIdle) return;
    for (int64_t task = 0; task < arguments.tasks; ++task) {
      kernels::Arguments given = arguments;
      if (fault_ == GpuFault::kWrongNorm && kernel == Kernel::kRmsNorm && task + 1 == given.tasks)
        given.epsilon = 1;
      kKernels.at(static_cast<size_t>(kernel))(given, task);
    }
  }

  at::Tensor multiply(const Product& product, const at::Tensor& bias,
                      bool with_relu) const override {
    AINODE_ASSERT(bias.defined() ? bias.dtype() == product.x.dtype() : !with_relu);
    const at::Tensor y = product.x.new_empty({product.x.size(0), product.weight.size(0)});
    // The model's last product, which is the only one that the host reads, is a float32 one.
    if (fault_ == GpuFault::kIdle) return y.scalar_type() == at::kFloat ? y.zero_() : y;
    const at::Tensor sums = sums_of(product);
    if (bias.defined()) sums.add_(widened(bias));
    return y.copy_(with_relu ? sums.relu_() : sums);
  }

  void multiply_add(const Product& product, const at::Tensor& sum) const override {
    if (fault_ != GpuFault::kIdle) sum.add_(sums_of(product));
  }

  at::Tensor attend(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                    const PackedSegments& query_segments, const PackedSegments& key_segments,
                    bool is_causal) const override {
    if (fault_ == GpuFault::kAttentionIsRefused)
      throw std::runtime_error("no kernel found\nframe 0");
    for (const at::Tensor& input : {queries, keys, values}) require_aligned(input);
    AINODE_ASSERT(queries.dtype() == keys.dtype() && keys.dtype() == values.dtype());
    const std::span<const int32_t> query_starts = starts_of(query_segments, queries.size(0));
    const std::span<const int32_t> key_starts = starts_of(key_segments, keys.size(0));
    AINODE_ASSERT(query_starts.size() == key_starts.size());
    at::Tensor result = queries.new_empty(queries.sizes());
    if (fault_ == GpuFault::kIdle) return result;

    const std::array wide = {widened(queries), widened(keys), widened(values)};
    const at::Tensor out = scratch(queries.sizes());
    const int64_t width = queries.size(2);
    const int64_t stride = queries.size(1) * width;
    for (size_t next = 1; next < query_starts.size(); ++next) {
      for (int64_t query = query_starts[next - 1]; query < query_starts[next]; ++query) {
        const int64_t hidden = is_causal ? query_starts[next] - 1 - query : 0;
        for (int64_t head = 0; head < stride; head += width) {
          const int64_t first_key = key_starts[next - 1] * stride + head;
          attend_once(values_of(wide[0]).subspan(query * stride + head, width),
                      &values_of(wide[1])[first_key], &values_of(wide[2])[first_key],
                      key_starts[next] - key_starts[next - 1] - hidden, stride,
                      queries.scalar_type() == at::kBFloat16,
                      &values_of(out)[query * stride + head]);
        }
      }
    }
    return result.copy_(out);
  }

  at::Tensor upload(const at::Tensor& host_tensor) const override { return host_tensor.clone(); }
  std::unique_ptr<Download> download(const at::Tensor& contiguous) const override {
    return std::make_unique<HostDownload>(contiguous);
  }

 private:
  at::Tensor sums_of(const Product& product) const {
    AINODE_ASSERT(product.x.dtype() == product.weight.dtype());
    const bool is_tf32 = product.allows_tf32 || fault_ == GpuFault::kAlwaysTf32;
    at::Tensor sums = scratch({product.x.size(0), product.weight.size(0)});
    return at::mm_out(sums, as_factor(product.x, is_tf32), as_factor(product.weight, is_tf32).t());
  }

  GpuFault fault_;
};

}  // namespace

std::shared_ptr<const Accelerator> make_simulated_accelerator(GpuFault fault) {
  return std::make_shared<SimulatedAccelerator>(fault);
}

}  // namespace ainode::test
