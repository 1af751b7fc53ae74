#include "ainode/worker/backends/cpu/onednn.h"
#include <ATen/ops/empty.h>
#include <algorithm>
#include <list>
#include <oneapi/dnnl/dnnl.hpp>
#include "ainode/worker/backends/cpu/panels.h"

namespace ainode {
namespace {

using Layout = dnnl::memory::format_tag;

struct ProductShape {
  int64_t tokens = 0;
  int64_t inputs = 0;
  int64_t outputs = 0;
  bool has_bias = false;
  Epilogue epilogue = Epilogue::kStore;
  bool operator==(const ProductShape&) const = default;
};

dnnl::memory::desc matrix(int64_t rows, int64_t columns, Layout layout = Layout::ab) {
  return {{rows, columns}, dnnl::memory::data_type::f32, layout};
}

at::Tensor allocate(const dnnl::memory::desc& layout) {
  return at::empty({static_cast<int64_t>(layout.get_size())}, at::kByte);
}

// The process's oneDNN engine, and the code generated for the most recent shapes.
class ProductCache {
 public:
  struct Product {
    ProductShape shape;
    dnnl::matmul::primitive_desc description;
    dnnl::matmul primitive;
  };

  static ProductCache& instance() {
    static ProductCache products;
    return products;
  }

  // The layout that oneDNN wants for a full batch, which then serves any number of tokens.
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

  dnnl::memory wrap(const dnnl::memory::desc& layout, const void* data) const {
    return {layout, engine_, const_cast<void*>(data)};
  }

  void run(const dnnl::primitive& primitive,
           const std::unordered_map<int, dnnl::memory>& arguments) {
    primitive.execute(stream_, arguments);
    stream_.wait();
  }

 private:
  // More than one batch uses. Generated code is memory that the allocator does not see, and the
  // pool's margin covers this much.
  static constexpr size_t kMostKept = 20;

  ProductCache() { dnnl::set_primitive_cache_capacity(0); }

  dnnl::matmul::primitive_desc describe(const ProductShape& shape,
                                        const dnnl::memory::desc& weights) const {
    dnnl::post_ops epilogue;
    if (shape.epilogue == Epilogue::kRelu)
      epilogue.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
    if (shape.epilogue == Epilogue::kSilu)
      epilogue.append_eltwise(dnnl::algorithm::eltwise_swish, 1, 0);
    if (shape.epilogue == Epilogue::kAdd) epilogue.append_sum();
    dnnl::primitive_attr attributes;
    attributes.set_post_ops(epilogue);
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

at::Tensor rearranged(const at::Tensor& weight, const dnnl::memory::desc& layout) {
  ProductCache& products = ProductCache::instance();
  at::Tensor packed = allocate(layout);
  const at::Tensor plain = weight.contiguous();
  const dnnl::memory from =
      products.wrap(matrix(weight.size(1), weight.size(0), Layout::ba), plain.data_ptr());
  const dnnl::memory to = products.wrap(layout, packed.data_ptr());
  products.run(dnnl::reorder(from, to), {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
  return packed;
}

class OneDnnLinear final : public PanelLinear {
 public:
  OneDnnLinear(const at::Tensor& weight, const at::Tensor& bias)
      : PanelLinear(weight, bias),
        layout_(ProductCache::instance().packed_layout(weight.size(1), weight.size(0))),
        packed_(rearranged(weight, layout_)) {}

 private:
  void multiply(PanelProduct product) const override {
    ProductCache& products = ProductCache::instance();
    const auto& [shape, description, primitive] =
        products.find({product.tokens, product.inputs, product.outputs, product.bias != nullptr,
                       product.epilogue},
                      layout_);
    const dnnl::memory::desc scratch_layout = description.scratchpad_desc();
    const at::Tensor scratch = allocate(scratch_layout);
    products.run(primitive,
                 {{DNNL_ARG_SRC, products.wrap(description.src_desc(), product.x)},
                  {DNNL_ARG_WEIGHTS, products.wrap(layout_, packed_.data_ptr())},
                  {DNNL_ARG_BIAS, products.wrap(description.bias_desc(), product.bias)},
                  {DNNL_ARG_DST, products.wrap(description.dst_desc(), product.y)},
                  {DNNL_ARG_SCRATCHPAD, products.wrap(scratch_layout, scratch.data_ptr())}});
  }

  dnnl::memory::desc layout_;
  at::Tensor packed_;
};

}  // namespace

std::unique_ptr<Linear> make_onednn_linear(const at::Tensor& weight, const at::Tensor& bias) {
  return std::make_unique<OneDnnLinear>(weight, bias);
}

at::Tensor pack_in_panels(const at::Tensor& weight) {
  return rearranged(weight, matrix(weight.size(1), weight.size(0), Layout::BA16a64b));
}

}  // namespace ainode
