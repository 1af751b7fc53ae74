#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ainode/worker/backends/cuda/accelerator.h"

struct CUfunc_st;
struct CUstream_st;

namespace ainode {

// The text of cuda/kernels.h, which the build puts into the program.
extern const std::string_view kKernelSource;

// Compiles the kernels to machine code for one architecture, such as 90 for sm_90. It needs no GPU
// and no driver. Throws an Error with the compiler's message.
std::string compile_kernels(int architecture);

// The names of the kernels in that code, in the order of the enum Kernel.
std::vector<std::string> kernel_entry_points();

// The kernels, loaded into the current CUDA context for the rest of its life. Both calls throw
// if the driver refuses.
class CompiledKernels {
 public:
  explicit CompiledKernels(int architecture);
  void launch(Kernel kernel, kernels::Arguments arguments, CUstream_st* stream) const;

 private:
  // The driver may read it as late as a kernel's first launch.
  std::string machine_code_;
  std::vector<CUfunc_st*> functions_;
};

}  // namespace ainode
