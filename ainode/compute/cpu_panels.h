#pragma once

#include "ainode/compute/cpu_kernels.h"

namespace ainode {

// The products of cpu_kernels.h over a whole layer, shared out among the threads. In `product`,
// `weights`, `bias` and `y` point at the first panel.
void multiply_few_tokens(const CpuKernels& kernels, const PanelProduct& product);
void multiply_mostly_zero(const CpuKernels& kernels, const PanelProduct& product);

}  // namespace ainode
