// Checks the kernels of every instruction set that this processor has, and prints their names.

#include <iostream>

#include "tests/worker/kernels/checks.h"

int main() try {
  using namespace ainode;
  test::check_amx_tile_loop();
  for (const CpuIsa isa : processor_isas()) {
    std::cout << name_of(isa) << '\n';
    const std::optional<CpuKernels> kernels = kernels_for(isa);
    if (!kernels) fail(ErrorCode::kInternal, "it was refused, or failed its check");
    test::expect_near("the count of precisions",
                      1 + (kernels->int8 ? 1 : 0) + (kernels->bfloat16 ? 1 : 0),
                      static_cast<double>(precisions_of(isa).size()), 0);
    test::check_products(*kernels);
    if (isa == CpuIsa::kAvx512) test::check_products(test::with_modelled_amx(*kernels));
    test::check_attention_and_norms(kernels->float32);
  }
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
