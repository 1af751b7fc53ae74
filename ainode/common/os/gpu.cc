#include "ainode/common/os/gpu.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "ainode/common/base/error.h"

namespace ainode {
namespace {

// NVML comes with the driver, so it is looked for at run time.
using Handle = void*;
struct MemoryInfo {
  uint64_t total = 0;
  uint64_t free = 0;
  uint64_t used = 0;
};

template <typename... Arguments>
bool call_nvml(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  void* const function = library == nullptr ? nullptr : dlsym(library, name);
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

bool has_driver() {
  static const bool is_initialised = call_nvml("nvmlInit_v2");
  return is_initialised;
}

std::vector<Gpu> all_gpus() {
  unsigned count = 0;
  if (!has_driver() || !call_nvml("nvmlDeviceGetCount_v2", &count)) return {};
  std::vector<Gpu> gpus;
  for (unsigned index = 0; index < count; ++index) {
    Handle handle = nullptr;
    std::array<char, 96> uuid{};
    MemoryInfo memory;
    // A later GPU must not take the number of one that does not answer.
    if (!call_nvml("nvmlDeviceGetHandleByIndex_v2", index, &handle) ||
        !call_nvml("nvmlDeviceGetUUID", handle, uuid.data(), unsigned{uuid.size()}) ||
        !call_nvml("nvmlDeviceGetMemoryInfo", handle, &memory)) {
      break;
    }
    gpus.push_back({uuid.data(), static_cast<int64_t>(memory.total)});
  }
  return gpus;
}

}  // namespace

std::vector<Gpu> visible_gpus() {
  std::vector<Gpu> all = all_gpus();
  // Unlike other variables, it has a meaning when empty.
  const char* const chosen = std::getenv("CUDA_VISIBLE_DEVICES");
  if (chosen == nullptr) return all;
  std::vector<Gpu> visible;
  for (const std::string_view entry : split(chosen, ',')) {
    const std::string_view name = trim(entry);
    const auto by_uuid = std::ranges::find_if(all, [&](const Gpu& gpu) {
      return name.starts_with("GPU-") && gpu.uuid.starts_with(name);
    });
    const int64_t index = parse_integer(name).value_or(by_uuid - all.begin());
    // As CUDA does.
    if (index < 0 || index >= std::ssize(all)) break;
    visible.push_back(all[index]);
  }
  return visible;
}

int64_t gpu_free_bytes(const std::string& uuid) {
  Handle handle = nullptr;
  MemoryInfo memory;
  if (!has_driver() || !call_nvml("nvmlDeviceGetHandleByUUID", uuid.c_str(), &handle) ||
      !call_nvml("nvmlDeviceGetMemoryInfo", handle, &memory)) {
    fail(ErrorCode::kUnavailable, "the driver does not answer for {}; see nvidia-smi", uuid);
  }
  return static_cast<int64_t>(memory.free);
}

}  // namespace ainode
