// The calls of NVIDIA's management library that the node makes. A handle is a GPU's UUID.

#include <array>
#include <cstring>

#include "tests/support/fake_gpu/fake_gpu.h"

namespace {

constexpr std::array<const char*, 2> kUuids = {"GPU-0", "GPU-1"};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = kUuids.size();
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, const char** handle) {
  *handle = kUuids.at(index);
  return 0;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, const char** handle) {
  return nvmlDeviceGetHandleByIndex_v2(uuid[4] - '0', handle);
}

int nvmlDeviceGetUUID(const char* handle, char* uuid, unsigned length) {
  std::strncpy(uuid, handle, length);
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
