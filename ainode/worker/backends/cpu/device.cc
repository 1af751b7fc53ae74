#include "ainode/worker/backends/device.h"
#include "ainode/common/base/error.h"
#include "ainode/worker/backends/cpu/dispatch.h"

namespace ainode {

Device open_device(DeviceKind kind, int threads, const GpuOptions& /*gpu*/) {
  if (kind != DeviceKind::kCpu) fail(ErrorCode::kUnavailable, "this worker was built without CUDA");
  return {.memory = counted_cpu_memory(),
          .backend = make_cpu_backend(threads),
          .note = kernels_for(cpu_isa())
                      ? ""
                      : "AMX was refused or failed its check, so this pool uses avx512"};
}

}  // namespace ainode
