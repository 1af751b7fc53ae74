#pragma once

#include <ATen/core/Tensor.h>

#include "ainode/worker/backends/backend.h"
#include "ainode/worker/backends/cpu/kernels.h"

namespace ainode {

// The widest vector that a kernel reads.
inline constexpr int64_t kInputsPerVector = 16;

// Whether the kernels take a layer with that many inputs: whole vectors, indexed in 16 bits.
bool fits_panels(int64_t inputs);

// The base of the CPU's linear layers. It allocates the output and chooses the epilogue, and a
// subclass supplies the weights and the product.
class PanelLinear : public Linear {
 public:
  PanelLinear(const at::Tensor& weight, at::Tensor bias)
      : inputs_(weight.size(1)), outputs_(weight.size(0)), bias_(std::move(bias)) {}

  at::Tensor apply(const at::Tensor& x, Activation activation) const final;
  void add_to(const at::Tensor& x, const at::Tensor& sum) const final;

 private:
  // `product` is the whole layer's, and lacks the weights.
  virtual void multiply(PanelProduct product) const = 0;
  void run(const at::Tensor& x, const at::Tensor& y, Epilogue epilogue) const;

  int64_t inputs_;
  int64_t outputs_;
  at::Tensor bias_;
};

// The products of kernels.h over a whole layer, shared out among the threads. A last panel that
// is not full has its weights and bias padded.
void multiply_panels(MultiplyDense multiply, const PanelProduct& product);

// The steps of a product that skips the inputs that are zero.
struct SparseKernels {
  decltype(Float32Kernels::find_nonzeros) find_nonzeros;
  MultiplySparse multiply;
  // How many outputs a call of `multiply` gives.
  int64_t width = kPanelWidth;
  // For int8 only.
  decltype(Int8Kernels::round_nonzeros) round_nonzeros = nullptr;
};
void multiply_mostly_zero(const SparseKernels& kernels, PanelProduct product);

}  // namespace ainode
