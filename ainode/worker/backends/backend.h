#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ainode/common/base/precision.h"
#include "ainode/common/os/cpu_isa.h"
#include "ainode/worker/model.h"

// Declared only: libtorch's headers cost each file that includes them ten seconds.
namespace at {
class Tensor;
}

namespace ainode {

struct HeadRotations;

// All tensors here are [tokens, channels], with the tokens of every request in a batch packed one
// after another.
//
// They are float32, except on the way into and out of a layer of lower precision. There a backend
// may use a narrower type, to save a conversion before each product. Every operation takes either
// type, and the residual sum of `add_to` is always float32.

enum class Activation : uint8_t { kNone, kRelu, kSilu };

// Inputs that are mostly zero come from a ReLU, so none is negative. About nine in ten of such a
// Chronos layer's inputs are zero.
enum class Inputs : uint8_t { kDense, kMostlyZero };

inline Inputs inputs_after(Activation activation) {
  return activation == Activation::kRelu ? Inputs::kMostlyZero : Inputs::kDense;
}

// A linear layer on a device: y = x W^T + b. Inputs are contiguous.
class Linear {
 public:
  virtual ~Linear() = default;
  virtual at::Tensor apply(const at::Tensor& x, Activation activation) const = 0;
  // sum += y, in place.
  virtual void add_to(const at::Tensor& x, const at::Tensor& sum) const = 0;
};

// Which tokens of a batch attend to which. Each query token is in exactly one segment, and sees
// that segment's keys.
struct AttentionLayout {
  // Ranges of `queries` and `keys`, neither empty.
  struct Segment {
    int32_t first_query = 0;
    int32_t query_count = 0;
    int32_t first_key = 0;
    int32_t key_count = 0;
  };
  std::vector<Segment> segments;
  // Token numbers.
  std::vector<int32_t> queries;
  std::vector<int32_t> keys;
  // By token number. Needed only for a rotation, a bias or causality.
  std::vector<int32_t> query_positions;
  std::vector<int32_t> key_positions;
};

// What differs between the families' attention.
struct AttentionOptions {
  // A multiple of 16.
  int64_t head_width = 0;
  // When positive, channel j of a head is rotated with channel j + head_width / 2.
  double rotary_base = 0;
  // When set, [heads, 2 * reach + 1]: added to a score by key position less query position, clamped
  // to the reach. It outlives the Attention.
  const at::Tensor* position_bias = nullptr;
  // A query sees no key of a later position.
  bool is_causal = false;
};

// Attention over one layout, prepared once a batch and used by every layer. Scores are not scaled.
class Attention {
 public:
  virtual ~Attention() = default;
  // Each input is [tokens, heads * head_width], and may be a slice of columns.
  virtual at::Tensor apply(const at::Tensor& queries, const at::Tensor& keys,
                           const at::Tensor& values) const = 0;
};

// The operations whose fast form depends on the device. Models compute through a Backend, and so
// run on any device. Not thread-safe.
class Backend {
 public:
  virtual ~Backend() = default;

  // These two do not wait for the device, unless an upload has tens of megabytes. Where the device
  // is the host, the first returns its argument.
  virtual at::Tensor to_device(const at::Tensor& host_tensor) const = 0;
  virtual std::unique_ptr<Download> to_host(const at::Tensor& contiguous) const = 0;
  // Whether the device should apply functions such as asinh to a model's inputs and outputs. If
  // not, the host does that as it scales them, in double.
  virtual bool offloads_scaling() const { return false; }
  // Takes host tensors and keeps only what it needs. `weight` is [outputs, inputs]; `bias` may be
  // undefined. The layer may use a higher precision than `precision`.
  virtual std::unique_ptr<Linear> linear(const at::Tensor& weight, const at::Tensor& bias,
                                         Inputs inputs, Precision precision) const = 0;
  // `readers` is the precision of the layers that take the result.
  virtual at::Tensor rms_norm(const at::Tensor& x, const at::Tensor& weight, double epsilon,
                              Precision readers) const = 0;
  // Rotates each head of `x`, which may be a slice of columns, by its token's row of a
  // rotary_table, and then norms it.
  virtual at::Tensor rotate_and_norm(const at::Tensor& x, const at::Tensor& rotary,
                                     const at::Tensor& weight, double epsilon) const = 0;
  // The other way round, and in place. `weight` is [heads, head width].
  virtual void norm_and_rotate(const at::Tensor& x, const at::Tensor& weight, double epsilon,
                               const HeadRotations& rotations) const = 0;
  virtual std::unique_ptr<Attention> attention(AttentionLayout layout,
                                               const AttentionOptions& options) const = 0;
};

// Vector kernels of our own, on packed weights. `threads` applies to the whole process. If
// AMX cannot be used after all, AVX-512 takes its place.
std::unique_ptr<Backend> make_cpu_backend(int threads, CpuIsa isa = cpu_isa());

// libtorch's own operators, on any device that it names, such as "cpu".
std::unique_ptr<Backend> make_portable_backend(const std::string& device);

}  // namespace ainode
