#include "ainode/compute/cpu_panels.h"

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <atomic>

#include "ainode/base/units.h"

namespace ainode {
namespace {

PanelProduct at_panel(PanelProduct product, int64_t panel) {
  product.weights += panel * product.inputs * kPanelWidth;
  if (product.bias != nullptr) product.bias += panel * kPanelWidth;
  product.y += panel * kPanelWidth;
  return product;
}

}  // namespace

void multiply_few_tokens(const CpuKernels& kernels, const PanelProduct& product) {
  // Each thread claims a panel ahead, whose weights it fetches while it multiplies.
  const int64_t panels = product.outputs / kPanelWidth;
  const int64_t threads = std::min<int64_t>(at::get_num_threads(), panels);
  std::atomic<int64_t> unclaimed = threads;
  at::parallel_for(0, threads, 1, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; ++first) {
      for (int64_t panel = first, next = 0; panel < panels; panel = next) {
        next = unclaimed++;
        kernels.multiply_dense(at_panel(product, panel),
                               at_panel(product, next < panels ? next : panel).weights);
      }
    }
  });
}

void multiply_mostly_zero(const CpuKernels& kernels, const PanelProduct& product) {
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
  const int64_t panels = product.outputs / kPanelWidth;
  const int64_t slices = std::min(divide_up(2 * threads, panels), product.tokens);
  std::atomic<int64_t> next = 0;
  at::parallel_for(0, threads, 1, [&](int64_t /*begin*/, int64_t /*end*/) {
    for (int64_t task = next++; task < panels * slices; task = next++) {
      const int64_t slice = task % slices;
      kernels.multiply_sparse(at_panel(product, task / slices), product.tokens * slice / slices,
                              product.tokens * (slice + 1) / slices, nonzeros);
    }
  });
}

}  // namespace ainode
