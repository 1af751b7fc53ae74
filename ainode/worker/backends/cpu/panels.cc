#include "ainode/worker/backends/cpu/panels.h"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"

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

// For a last panel of which only `columns` are outputs. It is worked out on the stack, a few tokens
// at a time, so that a batch's memory does not depend on how a layer fills its panels.
void multiply_partial_panel(const PanelProduct& panel, int64_t columns, int64_t begin, int64_t end,
                            const auto& multiply_from) {
  constexpr int64_t kTokens = 48;
  std::array<float, kTokens * kPanelWidth> whole{};
  for (int64_t first = begin; first < end; first += kTokens) {
    PanelProduct part = of_tokens(panel, first, std::min(first + kTokens, end));
    float* const y = std::exchange(part.y, whole.data());
    part.outputs = kPanelWidth;
    for (int64_t token = 0; token < part.tokens && part.epilogue == Epilogue::kAdd; ++token) {
      std::copy_n(y + token * panel.outputs, columns, part.y + token * kPanelWidth);
    }
    multiply_from(first, part);
    for (int64_t token = 0; token < part.tokens; ++token) {
      std::copy_n(part.y + token * kPanelWidth, columns, y + token * panel.outputs);
    }
  }
}

}  // namespace

bool fits_panels(int64_t inputs) { return inputs % kInputsPerVector == 0 && inputs <= UINT16_MAX; }

at::Tensor PanelLinear::apply(const at::Tensor& x, Activation activation) const {
  at::Tensor y = at::empty({x.size(0), outputs_}, at::kFloat);
  constexpr std::array kEpilogues = {Epilogue::kStore, Epilogue::kRelu, Epilogue::kSilu};
  run(x, y, kEpilogues.at(static_cast<size_t>(activation)));
  return y;
}

void PanelLinear::add_to(const at::Tensor& x, const at::Tensor& sum) const {
  run(x, sum, Epilogue::kAdd);
}

void PanelLinear::run(const at::Tensor& x, const at::Tensor& y, Epilogue epilogue) const {
  AINODE_ASSERT(x.is_contiguous() && x.size(1) == inputs_);
  AINODE_ASSERT(y.is_contiguous() && y.size(1) == outputs_ && y.size(0) == x.size(0));
  multiply({.x = x.data_ptr<float>(),
            .bias = bias_.defined() ? bias_.data_ptr<float>() : nullptr,
            .y = y.data_ptr<float>(),
            .tokens = x.size(0),
            .inputs = inputs_,
            .outputs = outputs_,
            .epilogue = epilogue});
}

void multiply_panels(MultiplyDense multiply, const PanelProduct& product) {
  // The inputs of a block of tokens stay in the cache from one panel to the next.
  constexpr int64_t kBlockTokens = 256;
  const int64_t blocks = divide_up(product.tokens, kBlockTokens);
  const int64_t panels = divide_up(product.outputs, kPanelWidth);
  const int64_t tasks = blocks * panels;
  const int64_t threads = std::min<int64_t>(at::get_num_threads(), tasks);
  // Each thread claims a task ahead, whose weights it fetches while it multiplies.
  std::atomic<int64_t> unclaimed = threads;
  at::parallel_for(0, threads, 1, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; ++first) {
      for (int64_t task = first, next = 0; task < tasks; task = next) {
        next = unclaimed++;
        const int64_t block = task / panels;
        const int64_t from = product.tokens * block / blocks;
        const int64_t to = product.tokens * (block + 1) / blocks;
        const PanelProduct panel = at_panel(product, task % panels);
        const float* const ahead = at_panel(product, (next < tasks ? next : task) % panels).weights;
        const int64_t columns = product.outputs - task % panels * kPanelWidth;
        if (columns >= kPanelWidth) {
          multiply(of_tokens(panel, from, to), ahead);
        } else {
          multiply_partial_panel(
              panel, columns, from, to,
              [&](int64_t /*first*/, const PanelProduct& part) { multiply(part, ahead); });
        }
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
  const int64_t panels = divide_up(product.outputs, width);
  const int64_t slices = std::min(divide_up(2 * threads, panels), product.tokens);
  std::atomic<int64_t> next = 0;
  at::parallel_for(0, threads, 1, [&](int64_t /*begin*/, int64_t /*end*/) {
    for (int64_t task = next++; task < panels * slices; task = next++) {
      const int64_t slice = task % slices;
      const int64_t from = product.tokens * slice / slices;
      const int64_t to = product.tokens * (slice + 1) / slices;
      const PanelProduct panel = at_panel(product, task / slices, width);
      const int64_t columns = product.outputs - task / slices * width;
      if (columns >= width) {
        multiply(panel, from, to, nonzeros);
        continue;
      }
      AINODE_ASSERT(width == kPanelWidth);
      multiply_partial_panel(
          panel, columns, from, to, [&](int64_t first, const PanelProduct& part) {
            multiply(part, 0, part.tokens,
                     {nonzeros.places + first * stride, nonzeros.values + first * stride,
                      nonzeros.counts + first, stride});
          });
    }
  });
}

}  // namespace ainode
