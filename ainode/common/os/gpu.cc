#include "ainode/common/os/gpu.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <future>
#include <thread>

#include "ainode/common/base/clock.h"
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

// A healthy driver can take a few seconds to wake.
constexpr double kDriverSeconds = 7;
constexpr double kGpuSeconds = 3;
constexpr const char* kSilent = "it does not answer";

void* nvml() {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  return library;
}

// NVML's own codes.
constexpr int kSuccess = 0;
constexpr int kDriverNotLoaded = 9;

template <typename... Arguments>
int nvml_result(const char* name, Arguments... arguments) {
  void* const function = nvml() == nullptr ? nullptr : dlsym(nvml(), name);
  if (function == nullptr) return kDriverNotLoaded;
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

bool call_nvml(const char* name, auto... arguments) {
  return nvml_result(name, arguments...) == kSuccess;
}

int start_driver() {
  static const int result = nvml_result("nvmlInit_v2");
  return result;
}

// On a thread that is left behind if the driver never returns.
template <typename Query>
auto start_query(Query query) {
  std::packaged_task<decltype(query())()> task(std::move(query));
  auto answer = task.get_future();
  std::thread(std::move(task)).detach();
  return answer;
}

// Nothing if there is a driver that does not work, as after an upgrade with no reboot.
std::optional<unsigned> count_gpus() {
  unsigned count = 0;
  if (start_driver() == kDriverNotLoaded) return 0;
  if (start_driver() != kSuccess || !call_nvml("nvmlDeviceGetCount_v2", &count))
    return std::nullopt;
  return count;
}

Gpu describe_gpu(unsigned index) {
  Handle handle = nullptr;
  std::array<char, 96> uuid{};
  if (!call_nvml("nvmlDeviceGetHandleByIndex_v2", index, &handle) ||
      !call_nvml("nvmlDeviceGetUUID", handle, uuid.data(), unsigned{uuid.size()})) {
    return {.obstacle = kSilent};
  }
  unsigned mig_mode = 0;
  unsigned pending_mig_mode = 0;
  if (call_nvml("nvmlDeviceGetMigMode", handle, &mig_mode, &pending_mig_mode) && mig_mode != 0)
    return {.uuid = uuid.data(), .obstacle = "it is partitioned (MIG)"};
  MemoryInfo memory;
  int major = 0;
  int minor = 0;
  if (!call_nvml("nvmlDeviceGetMemoryInfo", handle, &memory) ||
      !call_nvml("nvmlDeviceGetCudaComputeCapability", handle, &major, &minor)) {
    return {.uuid = uuid.data(), .obstacle = kSilent};
  }
  Gpu gpu{uuid.data(), static_cast<int64_t>(memory.total), 10 * major + minor};
  // PyPI's torch has no code for these.
  if (int cuda = 0; call_nvml("nvmlSystemGetCudaDriverVersion", &cuda) && cuda < 12'000) {
    gpu.obstacle =
        formatted("its driver is for CUDA {} and needs an update to 12 or later", cuda / 1000);
  } else if (major < 7) {
    gpu.obstacle = formatted("its compute capability is {}.{}, and 7.0 is needed", major, minor);
  }
  return gpu;
}

std::vector<Gpu> all_gpus() {
  if (nvml() == nullptr) return {};
  std::future<std::optional<unsigned>> counting = start_query(count_gpus);
  const bool is_counted = counting.wait_for(Seconds(kDriverSeconds)) == std::future_status::ready;
  const std::optional<unsigned> count = is_counted ? counting.get() : std::nullopt;
  if (!count) return {{.obstacle = "its driver does not start"}};
  std::vector<std::future<Gpu>> answers(*count);
  for (unsigned index = 0; index < answers.size(); ++index)
    answers[index] = start_query([index] { return describe_gpu(index); });
  const Clock::time_point deadline = seconds_from_now(kGpuSeconds);
  std::vector<Gpu> gpus;
  for (std::future<Gpu>& answer : answers) {
    const bool has_answered = answer.wait_until(deadline) == std::future_status::ready;
    gpus.push_back(has_answered ? answer.get() : Gpu{.obstacle = kSilent});
  }
  return gpus;
}

}  // namespace

std::vector<Gpu> visible_gpus() {
  // Unlike other variables, it has a meaning when empty.
  const char* const chosen = std::getenv("CUDA_VISIBLE_DEVICES");
  if (chosen == nullptr) return all_gpus();
  if (*chosen == '\0') return {};
  const std::vector<Gpu> all = all_gpus();
  std::vector<Gpu> visible;
  for (const std::string_view entry : split(chosen, ',')) {
    const std::string_view name = trim(entry);
    if (!all.empty() && (name.starts_with("GPU-") || name.starts_with("MIG-"))) {
      const auto named =
          std::ranges::find_if(all, [&](const Gpu& gpu) { return gpu.uuid.starts_with(name); });
      const char* const obstacle = name.starts_with("MIG-") ? "it is a partition (MIG)" : kSilent;
      visible.push_back(named != all.end() ? *named : Gpu{.obstacle = obstacle});
      continue;
    }
    const int64_t index = parse_integer(name).value_or(-1);
    // As CUDA does.
    if (index < 0 || index >= std::ssize(all)) break;
    visible.push_back(all[index]);
  }
  return visible;
}

int64_t gpu_free_bytes(const std::string& uuid) {
  Handle handle = nullptr;
  MemoryInfo memory;
  if (start_driver() != kSuccess ||
      !call_nvml("nvmlDeviceGetHandleByUUID", uuid.c_str(), &handle) ||
      !call_nvml("nvmlDeviceGetMemoryInfo", handle, &memory)) {
    fail(ErrorCode::kUnavailable, "the driver does not answer for {}; see nvidia-smi", uuid);
  }
  return static_cast<int64_t>(memory.free);
}

}  // namespace ainode
