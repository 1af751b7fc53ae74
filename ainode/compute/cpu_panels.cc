#include "ainode/compute/cpu_panels.h"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>

#include <atomic>

#include "ainode/base/error.h"
#include "ainode/base/units.h"

namespace ainode {
namespace {

PanelProduct at_panel(PanelProduct product, int64_t panel, int64_t width = kPanelWidth) {
  product.weights += panel * product.inputs * kPanelWidth;
  if (product.bias != nullptr) product.bias += panel * width;
  product.y += panel * width;
  if (product.token_scales != nullptr) {
    product.output_scales += panel * width;
    product.output_sums += panel * width;
  }
  return product;
}

PanelProduct of_tokens(PanelProduct product, int64_t begin, int64_t end) {
  product.x += begin * product.inputs;
  product.y += begin * product.outputs;
  if (product.token_scales != nullptr) product.token_scales += begin;
  product.tokens = end - begin;
  return product;
}

}  // namespace

bool fits_panels(int64_t inputs, int64_t outputs) {
  return inputs % 16 == 0 && inputs <= UINT16_MAX && outputs % kPanelWidth == 0;
}

at::Tensor PanelLinear::apply(const at::Tensor& x, Activation activation) const {
  at::Tensor y = at::empty({x.size(0), outputs_}, at::kFloat);
  constexpr std::array kEndings = {Ending::kStore, Ending::kRelu, Ending::kSilu};
  run(x, y, kEndings.at(static_cast<size_t>(activation)));
  return y;
}

void PanelLinear::add_to(const at::Tensor& x, const at::Tensor& sum) const {
  run(x, sum, Ending::kAdd);
}

void PanelLinear::run(const at::Tensor& x, const at::Tensor& y, Ending ending) const {
  AINODE_ASSERT(x.is_contiguous() && x.size(1) == inputs_);
  AINODE_ASSERT(y.is_contiguous() && y.size(1) == outputs_ && y.size(0) == x.size(0));
  multiply({.x = x.data_ptr<float>(),
            .bias = bias_.defined() ? bias_.data_ptr<float>() : nullptr,
            .y = y.data_ptr<float>(),
            .tokens = x.size(0),
            .inputs = inputs_,
            .outputs = outputs_,
            .ending = ending});
}

void multiply_panels(MultiplyDense multiply, const PanelProduct& product) {
  // The inputs of a block of tokens stay in the cache from one panel to the next.
  constexpr int64_t kBlockTokens = 256;
  const int64_t blocks = divide_up(product.tokens, kBlockTokens);
  const int64_t panels = product.outputs / kPanelWidth;
  const int64_t tasks = blocks * panels;
  const int64_t threads = std::min<int64_t>(at::get_num_threads(), tasks);
  // Each thread claims a task ahead, whose weights it fetches while it multiplies.
  std::atomic<int64_t> unclaimed = threads;
  at::parallel_for(0, threads, 1, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; ++first) {
      for (int64_t task = first, next = 0; task < tasks; task = next) {
        next = unclaimed++;
        const int64_t block = task / panels;
        multiply(of_tokens(at_panel(product, task % panels), product.tokens * block / blocks,
                           product.tokens * (block + 1) / blocks),
                 at_panel(product, (next < tasks ? next : task) % panels).weights);
      }
    }
  });
}

void multiply_mostly_zero(const CpuKernels& kernels, MultiplySparse multiply, int64_t width,
                          const PanelProduct& product) {
  constexpr int64_t kTokensPerTask = 4;
  const int64_t stride = product.inputs + kNonzeroSlack;
  const at::Tensor places = at::empty({product.tokens, stride}, at::kUInt16);
  const at::Tensor values = at::empty({product.tokens, stride}, at::kFloat);
  const at::Tensor counts = at::empty({product.tokens}, at::kInt);
  const Nonzeros nonzeros{static_cast<uint16_t*>(places.data_ptr()), values.data_ptr<float>(),
                          counts.data_ptr<int32_t>(), stride};
  at::parallel_for(0, product.tokens, kTokensPerTask, [&](int64_t begin, int64_t end) {
    kernels.find_nonzeros(product, begin, end, nonzeros);
  });

  // A panel stays in the cache for all its tokens, so they are split only to feed more threads.
  const int64_t threads = at::get_num_threads();
  const int64_t panels = product.outputs / width;
  const int64_t slices = std::min(divide_up(2 * threads, panels), product.tokens);
  std::atomic<int64_t> next = 0;
  at::parallel_for(0, threads, 1, [&](int64_t /*begin*/, int64_t /*end*/) {
    for (int64_t task = next++; task < panels * slices; task = next++) {
      const int64_t slice = task % slices;
      multiply(at_panel(product, task / slices, width), product.tokens * slice / slices,
               product.tokens * (slice + 1) / slices, nonzeros);
    }
  });
}

}  // namespace ainode
