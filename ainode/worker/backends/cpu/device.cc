#include "ainode/worker/backends/device.h"
#include "ainode/common/base/error.h"

namespace ainode {

Device open_device(DeviceKind kind, int threads, const GpuOptions& /*gpu*/) {
  if (kind != DeviceKind::kCpu) fail(ErrorCode::kUnavailable, "this worker was built without CUDA");
  return {counted_cpu_memory(), make_cpu_backend(threads)};
}

}  // namespace ainode
