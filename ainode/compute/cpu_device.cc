#include "ainode/base/error.h"
#include "ainode/compute/device.h"

namespace ainode {

Device open_device(DeviceKind kind, int threads) {
  if (kind != DeviceKind::kCpu) fail(ErrorCode::kUnavailable, "this worker was built without CUDA");
  return {counted_cpu_memory(), make_cpu_backend(threads)};
}

}  // namespace ainode
