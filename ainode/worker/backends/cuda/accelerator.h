#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <string>

#include "ainode/worker/backends/cuda/kernels.h"
#include "ainode/worker/model.h"

namespace ainode {

// In the order of AINODE_FOR_EACH_KERNEL.
enum class Kernel : uint8_t { kRmsNorm, kRotate, kRotateAndNorm, kNormAndRotate };

// The factors of x W^T, both float32 or both bfloat16. Sums are always in float32.
struct Product {
  const at::Tensor& x;
  // [outputs, inputs]
  const at::Tensor& weight;
  // Whether float32 factors may be cut to 10 bits of mantissa, which lets tensor cores take them.
  bool allows_tf32 = false;
};

// Runs of consecutive tokens, back to back.
struct PackedSegments {
  // int32, on the device: each segment's first token, and then the number of tokens.
  at::Tensor starts;
  int64_t longest = 0;
};

// The few calls of the CUDA backend that only a GPU can run. nvidia/ makes them, and the tests
// simulate them on the CPU, so all the rest of the backend is tested without a GPU. No call waits
// for the device.
class Accelerator {
 public:
  // A grid of CUDA blocks has room for this many in the dimension that attention gives them.
  static constexpr int64_t kMostSegments = 65'535;

  virtual ~Accelerator() = default;

  // As libtorch names it.
  virtual std::string device() const = 0;

  virtual void launch(Kernel kernel, const kernels::Arguments& arguments) const = 0;

  // The result has the factors' type, as does `bias`. That may be undefined, unless `with_relu`.
  virtual at::Tensor multiply(const Product& product, const at::Tensor& bias,
                              bool with_relu) const = 0;
  // sum += x W^T, where `sum` is float32 whatever the factors are.
  virtual void multiply_add(const Product& product, const at::Tensor& sum) const = 0;

  // Unscaled attention within each segment. Inputs and result are [tokens, heads, width], and of
  // one type. If `is_causal`, a segment's last query sees all its keys, and each earlier one a key
  // less.
  virtual at::Tensor attend(const at::Tensor& queries, const at::Tensor& keys,
                            const at::Tensor& values, const PackedSegments& query_segments,
                            const PackedSegments& key_segments, bool is_causal) const = 0;

  // These two copy on streams of their own, so that another batch can compute meanwhile.
  virtual at::Tensor upload(const at::Tensor& host_tensor) const = 0;
  virtual std::unique_ptr<Download> download(const at::Tensor& contiguous) const = 0;
};

// Describes a tensor of one or two dimensions to a kernel.
kernels::Matrix matrix_of(const at::Tensor& tensor);

}  // namespace ainode
