// The calls of NVIDIA's management library that the node makes. A handle is a GPU's UUID.
// FAKE_GPU_0 makes the first GPU `lost`, `hung`, `old` or `partitioned`, or else the driver
// `mismatched` or `outdated`.

#include <unistd.h>

#include <array>
#include <cstring>

#include "tests/support/fake_gpu/fake_gpu.h"

namespace {

constexpr std::array<const char*, 2> kUuids = {"GPU-0", "GPU-1"};
constexpr int kGpuIsLost = 15;
constexpr int kDriverMismatch = 18;

bool is_in_state(std::string_view uuid, std::string_view state) {
  const char* const set = std::getenv("FAKE_GPU_0");
  return uuid == kUuids[0] && set != nullptr && state == set;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" {

int nvmlInit_v2() { return is_in_state(kUuids[0], "mismatched") ? kDriverMismatch : 0; }

int nvmlSystemGetCudaDriverVersion(int* version) {
  *version = is_in_state(kUuids[0], "outdated") ? 11'080 : 12'080;
  return 0;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = kUuids.size();
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, const char** handle) {
  *handle = kUuids.at(index);
  if (is_in_state(*handle, "hung")) sleep(3600);
  return is_in_state(*handle, "lost") ? kGpuIsLost : 0;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, const char** handle) {
  return nvmlDeviceGetHandleByIndex_v2(uuid[4] - '0', handle);
}

int nvmlDeviceGetUUID(const char* handle, char* uuid, unsigned length) {
  std::strncpy(uuid, handle, length);
  return 0;
}

int nvmlDeviceGetMigMode(const char* handle, unsigned* current, unsigned* pending) {
  *current = *pending = is_in_state(handle, "partitioned") ? 1 : 0;
  return 0;
}

int nvmlDeviceGetCudaComputeCapability(const char* handle, int* major, int* minor) {
  *major = is_in_state(handle, "old") ? 6 : 9;
  *minor = 0;
  return 0;
}

int nvmlDeviceGetMemoryInfo(const char* handle, int64_t* total_free_used) {
  total_free_used[0] = ainode::test::kFakeGpuBytes;
  total_free_used[1] = std::max<int64_t>(ainode::test::fake_gpu_free_bytes(handle), 0);
  total_free_used[2] = total_free_used[0] - total_free_used[1];
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
