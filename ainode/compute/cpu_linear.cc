#include "ainode/compute/cpu_linear.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <list>
#include <oneapi/dnnl/dnnl.hpp>

#include "ainode/base/error.h"
#include "ainode/compute/cpu_panels.h"

namespace ainode {
namespace {

using Layout = dnnl::memory::format_tag;

enum class Ending : uint8_t { kStore, kRelu, kAdd };

struct ProductShape {
  int64_t tokens = 0;
  int64_t inputs = 0;
  int64_t outputs = 0;
  bool has_bias = false;
  Ending ending = Ending::kStore;
  bool operator==(const ProductShape&) const = default;
};

dnnl::memory::desc matrix(int64_t rows, int64_t columns, Layout layout = Layout::ab) {
  return {{rows, columns}, dnnl::memory::data_type::f32, layout};
}

at::Tensor allocate(const dnnl::memory::desc& layout) {
  return at::empty({static_cast<int64_t>(layout.get_size())}, at::kByte);
}

// The process's oneDNN engine, and the code generated for the most recent shapes.
class Products {
 public:
  struct Product {
    ProductShape shape;
    dnnl::matmul::primitive_desc description;
    dnnl::matmul primitive;
  };

  static Products& instance() {
    static Products products;
    return products;
  }

  // The layout that oneDNN wants for a full step, which then serves any number of tokens.
  dnnl::memory::desc packed_layout(int64_t inputs, int64_t outputs) const {
    constexpr int64_t kTypicalTokens = 512;
    return describe({kTypicalTokens, inputs, outputs}, matrix(inputs, outputs, Layout::any))
        .weights_desc();
  }

  const Product& find(const ProductShape& shape, const dnnl::memory::desc& weights) {
    const auto found = std::ranges::find(recent_, shape, &Product::shape);
    if (found != recent_.end()) {
      recent_.splice(recent_.begin(), recent_, found);
    } else {
      if (recent_.size() == kMostKept) recent_.pop_back();
      const dnnl::matmul::primitive_desc description = describe(shape, weights);
      recent_.push_front({shape, description, dnnl::matmul(description)});
    }
    return recent_.front();
  }

  dnnl::memory wrap(const dnnl::memory::desc& layout, const at::Tensor& tensor) const {
    return {layout, engine_, tensor.defined() ? tensor.data_ptr() : nullptr};
  }

  void run(const dnnl::primitive& primitive,
           const std::unordered_map<int, dnnl::memory>& arguments) {
    primitive.execute(stream_, arguments);
    stream_.wait();
  }

 private:
  // More than one step uses. Generated code is memory that the allocator does not see, and the
  // pool's margin covers this much.
  static constexpr size_t kMostKept = 20;

  Products() { dnnl::set_primitive_cache_capacity(0); }

  dnnl::matmul::primitive_desc describe(const ProductShape& shape,
                                        const dnnl::memory::desc& weights) const {
    dnnl::post_ops ending;
    if (shape.ending == Ending::kRelu) ending.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
    if (shape.ending == Ending::kAdd) ending.append_sum();
    dnnl::primitive_attr attributes;
    attributes.set_post_ops(ending);
    // Scratch space comes from the counted allocator.
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    return {engine_,
            matrix(shape.tokens, shape.inputs),
            weights,
            shape.has_bias ? matrix(1, shape.outputs) : dnnl::memory::desc(),
            matrix(shape.tokens, shape.outputs),
            attributes};
  }

  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  std::list<Product> recent_;
};

// The layout of cpu_kernels.h, which on AVX-512 is also the one that oneDNN chooses.
dnnl::memory::desc panel_layout(int64_t inputs, int64_t outputs) {
  return matrix(inputs, outputs, Layout::BA16a64b);
}

bool fits_panels(int64_t inputs, int64_t outputs) {
  return inputs % 16 == 0 && inputs <= UINT16_MAX && outputs % kPanelWidth == 0;
}

class PackedLinear final : public Linear {
 public:
  PackedLinear(const at::Tensor& weight, at::Tensor bias, Inputs inputs, const CpuKernels& kernels)
      : kernels_(kernels),
        inputs_(weight.size(1)),
        outputs_(weight.size(0)),
        skips_zeros_(inputs == Inputs::kMostlyZero && fits_panels(inputs_, outputs_)),
        layout_(skips_zeros_ ? panel_layout(inputs_, outputs_)
                             : Products::instance().packed_layout(inputs_, outputs_)),
        has_panels_(fits_panels(inputs_, outputs_) && layout_ == panel_layout(inputs_, outputs_)),
        packed_(allocate(layout_)),
        bias_(std::move(bias)) {
    Products& products = Products::instance();
    const at::Tensor plain = weight.contiguous();
    const dnnl::memory from = products.wrap(matrix(inputs_, outputs_, Layout::ba), plain);
    const dnnl::memory to = products.wrap(layout_, packed_);
    products.run(dnnl::reorder(from, to), {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
  }

  at::Tensor apply(const at::Tensor& x, Activation activation) const override {
    at::Tensor y = at::empty({x.size(0), outputs_}, at::kFloat);
    multiply(x, y, activation == Activation::kRelu ? Ending::kRelu : Ending::kStore);
    return y;
  }

  void add_to(const at::Tensor& x, const at::Tensor& sum) const override {
    multiply(x, sum, Ending::kAdd);
  }

 private:
  void multiply(const at::Tensor& x, const at::Tensor& y, Ending ending) const {
    AINODE_ASSERT(x.is_contiguous() && x.size(1) == inputs_);
    AINODE_ASSERT(y.is_contiguous() && y.size(1) == outputs_ && y.size(0) == x.size(0));
    // Beyond this the inputs leave the cache between panels, and oneDNN's blocking wins.
    constexpr int64_t kFewTokens = 512;
    if (!skips_zeros_ && (!has_panels_ || x.size(0) > kFewTokens)) {
      multiply_with_onednn(x, y, ending);
      return;
    }
    (skips_zeros_ ? multiply_mostly_zero : multiply_few_tokens)(
        kernels_, {x.data_ptr<float>(), static_cast<const float*>(packed_.data_ptr()),
                   bias_.defined() ? bias_.data_ptr<float>() : nullptr, y.data_ptr<float>(),
                   x.size(0), inputs_, outputs_, ending == Ending::kAdd, ending == Ending::kRelu});
  }

  void multiply_with_onednn(const at::Tensor& x, const at::Tensor& y, Ending ending) const {
    Products& products = Products::instance();
    const auto& [shape, description, primitive] =
        products.find({x.size(0), inputs_, outputs_, bias_.defined(), ending}, layout_);
    const dnnl::memory::desc scratch_layout = description.scratchpad_desc();
    const at::Tensor scratch = allocate(scratch_layout);
    products.run(primitive, {{DNNL_ARG_SRC, products.wrap(description.src_desc(), x)},
                             {DNNL_ARG_WEIGHTS, products.wrap(layout_, packed_)},
                             {DNNL_ARG_BIAS, products.wrap(description.bias_desc(), bias_)},
                             {DNNL_ARG_DST, products.wrap(description.dst_desc(), y)},
                             {DNNL_ARG_SCRATCHPAD, products.wrap(scratch_layout, scratch)}});
  }

  const CpuKernels& kernels_;
  int64_t inputs_;
  int64_t outputs_;
  bool skips_zeros_;
  dnnl::memory::desc layout_;
  bool has_panels_;
  at::Tensor packed_;
  at::Tensor bias_;
};

}  // namespace

std::unique_ptr<Linear> make_packed_linear(const at::Tensor& weight, const at::Tensor& bias,
                                           Inputs inputs, const CpuKernels& kernels) {
  return std::make_unique<PackedLinear>(weight, bias, inputs, kernels);
}

}  // namespace ainode
