#include "ainode/worker/backends/cpu/panels.h"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <array>

#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"
#include "ainode/common/os/cpu_isa.h"
#include "ainode/worker/backends/cpu/tasks.h"

namespace ainode {
namespace {

PanelProduct at_panel(PanelProduct product, int64_t panel, int64_t width = kPanelWidth) {
  const bool is_last = (panel + 1) * width >= product.outputs;
  product.next_panel = product.weights + (is_last ? 0 : panel + 1) * product.panel_floats;
  product.weights += panel * product.panel_floats;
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

// Into how many blocks to cut the tokens. Each block reads all the weights, and a task is one panel
// for one block.
int64_t count_blocks(int64_t tokens, int64_t panels, int64_t most_tokens) {
  // With this many tokens each, the threads gain more from keeping to their own than they lose by
  // all reading the same weights.
  constexpr int64_t kOwnTokens = 64;
  constexpr int64_t kFewestTokens = 6;
  const int64_t threads = at::get_num_threads();
  const int64_t blocks = divide_up(tokens, std::max(most_tokens, kOwnTokens));
  if (tokens >= threads * kOwnTokens) return round_up(blocks, threads);
  // A narrow layer has too few panels to keep many threads busy.
  return std::max(blocks, std::min(divide_up(2 * threads, panels), tokens / kFewestTokens));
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
  // A block's inputs stay in the level-2 cache, beside this panel and the next.
  const int64_t spare_floats =
      level2_cache_bytes() / int64_t{sizeof(float)} - 2 * product.panel_floats;
  const int64_t panels = divide_up(product.outputs, kPanelWidth);
  const int64_t blocks = count_blocks(product.tokens, panels, spare_floats / product.inputs);
  share_tasks(blocks * panels, [&](int64_t task, int64_t /*thread*/) {
    const int64_t block = task / panels;
    const int64_t from = product.tokens * block / blocks;
    const int64_t to = product.tokens * (block + 1) / blocks;
    const PanelProduct panel = at_panel(product, task % panels);
    const int64_t columns = product.outputs - task % panels * kPanelWidth;
    if (columns >= kPanelWidth) {
      multiply(of_tokens(panel, from, to));
      return;
    }
    multiply_partial_panel(panel, columns, from, to,
                           [&](int64_t /*first*/, const PanelProduct& part) { multiply(part); });
  });
}

void multiply_mostly_zero(const SparseKernels& kernels, PanelProduct product) {
  constexpr int64_t kTokensPerTask = 4;
  const int64_t stride = product.inputs + kNonzeroSlack;
  const at::Tensor places = at::empty({product.tokens, stride}, at::kUInt16);
  const at::Tensor values = at::empty({product.tokens, stride}, at::kFloat);
  const at::Tensor counts = at::empty({product.tokens}, at::kInt);
  const at::Tensor scales = at::empty({product.tokens, sizeof(TokenScale)}, at::kByte);
  const Nonzeros nonzeros{static_cast<uint16_t*>(places.data_ptr()), values.data_ptr<float>(),
                          counts.data_ptr<int32_t>(), stride,
                          level2_cache_bytes() / 4 / (kPanelWidth * int64_t{sizeof(float)})};
  auto* const token_scales = static_cast<TokenScale*>(scales.data_ptr());
  at::parallel_for(0, product.tokens, kTokensPerTask, [&](int64_t begin, int64_t end) {
    for (int64_t token = begin; token < end; ++token) {
      kernels.find_nonzeros(product, token, token + 1, nonzeros);
      if (kernels.round_nonzeros == nullptr) continue;
      token_scales[token] =
          kernels.round_nonzeros(nonzeros.values + token * stride, nonzeros.counts[token]);
    }
  });
  if (kernels.round_nonzeros != nullptr) product.token_scales = token_scales;

  // A panel stays in the cache for all its tokens, so they are cut only to suit the threads.
  const int64_t width = kernels.width;
  const int64_t panels = divide_up(product.outputs, width);
  const int64_t blocks = count_blocks(product.tokens, panels, product.tokens);
  share_tasks(blocks * panels, [&](int64_t task, int64_t /*thread*/) {
    const int64_t block = task / panels;
    const int64_t from = product.tokens * block / blocks;
    const int64_t to = product.tokens * (block + 1) / blocks;
    const PanelProduct panel = at_panel(product, task % panels, width);
    const int64_t columns = product.outputs - task % panels * width;
    if (columns >= width) {
      kernels.multiply(panel, from, to, nonzeros);
      return;
    }
    AINODE_ASSERT(width == kPanelWidth);
    multiply_partial_panel(panel, columns, from, to, [&](int64_t first, const PanelProduct& part) {
      kernels.multiply(part, 0, part.tokens,
                       {nonzeros.places + first * stride, nonzeros.values + first * stride,
                        nonzeros.counts + first, stride, nonzeros.band_rows});
    });
  });
}

}  // namespace ainode
