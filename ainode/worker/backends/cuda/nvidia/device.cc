#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>
#include <c10/util/Exception.h>
#include <cuda_runtime_api.h>
#include <torch/csrc/inductor/aoti_torch/c/shim.h>
#include <torch/headeronly/version.h>

#include <algorithm>

#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"
#include "ainode/common/os/gpu.h"
#include "ainode/common/os/machine.h"
#include "ainode/common/os/paths.h"
#include "ainode/worker/backends/cuda/nvidia/accelerator.h"
#include "ainode/worker/backends/cuda/self_check.h"
#include "ainode/worker/backends/device.h"

namespace ainode {
namespace {

namespace allocator = c10::cuda::CUDACachingAllocator;

constexpr c10::DeviceIndex kDevice = 0;
constexpr auto kAllPools = static_cast<size_t>(c10::CachingAllocator::StatType::AGGREGATE);

// The caching allocator's figures are this process's; only the driver's free bytes are the GPU's.
class CudaMemory final : public DeviceMemory {
 public:
  explicit CudaMemory(std::string uuid)
      : uuid_(std::move(uuid)), free_before_bytes_(gpu_free_bytes(uuid_)) {
    at::globalContext().lazyInitDevice(c10::DeviceType::CUDA);
    // This makes the context. The driver's total has bytes that CUDA's, and so the cap's, lacks.
    total_bytes_ = allocator::get()->getMemoryInfo(kDevice).second;
  }

  int64_t live_bytes() const override { return allocated().current; }

  int64_t take_peak_bytes() override {
    const int64_t peak_bytes = allocated().peak;
    most_held_bytes_ = most_held_bytes();
    allocator::resetPeakStats(kDevice);
    return peak_bytes;
  }

  // The cap is on reserved bytes, which half of the margin lets exceed the tensors' own.
  void set_limit_bytes(int64_t limit, int64_t /*host_bytes*/) override {
    if (std::exchange(limit_bytes_, limit) == limit) return;
    const double cap_bytes =
        static_cast<double>(limit) + static_cast<double>(margin_bytes(limit)) / 2;
    allocator::setMemoryFraction(
        std::clamp(cap_bytes / static_cast<double>(total_bytes_), 0.0, 1.0), kDevice);
  }

  void begin_batches() override {}
  void synchronize() override { c10::cuda::device_synchronize(); }

  int64_t measure_overhead_bytes() override {
    // Another program may come or go between the two readings. The most stays well below what
    // least_pool_bytes allows, or that program would leave the pool no room for a batch.
    constexpr int64_t kLeastContextBytes = 128 * kMiB;
    constexpr int64_t kMostContextBytes = 1024 * kMiB;
    synchronize();
    allocator::emptyCache();
    const int64_t taken_bytes = free_before_bytes_ - gpu_free_bytes(uuid_);
    context_bytes_ =
        std::clamp(taken_bytes - reserved().current, kLeastContextBytes, kMostContextBytes);
    return context_bytes_ + reserved().current - live_bytes();
  }

  void stand_aside(const std::function<void()>& wait) override {
    const int64_t free_bytes = gpu_free_bytes(uuid_);
    wait();
    free_before_bytes_ += gpu_free_bytes(uuid_) - free_bytes;
  }

  bool is_out_of_memory(const std::exception& failure) const override {
    return DeviceMemory::is_out_of_memory(failure) ||
           dynamic_cast<const c10::OutOfMemoryError*>(&failure) != nullptr;
  }

  // Large blocks are mapped 20 MiB at a time, and kernels are loaded as new shapes need them.
  int64_t margin_bytes(int64_t budget_bytes) const override {
    return 128 * kMiB + budget_bytes / 20;
  }

  int64_t held_bytes() const override { return context_bytes_ + reserved().current; }
  int64_t most_held_bytes() const override {
    return std::max(most_held_bytes_, context_bytes_ + reserved().peak);
  }

 private:
  static c10::CachingAllocator::Stat allocated() {
    return allocator::getDeviceStats(kDevice).allocated_bytes[kAllPools];
  }
  static c10::CachingAllocator::Stat reserved() {
    return allocator::getDeviceStats(kDevice).reserved_bytes[kAllPools];
  }

  const std::string uuid_;
  int64_t free_before_bytes_;
  size_t total_bytes_ = 0;
  int64_t context_bytes_ = 0;
  int64_t limit_bytes_ = -1;
  int64_t most_held_bytes_ = 0;
};

// The C++ interface changes between releases, and yet another release may load without complaint.
void require_own_torch() {
  const uint64_t loaded = aoti_torch_abi_version();
  const uint64_t major = loaded >> 56;
  const uint64_t minor = loaded >> 48 & 0xFF;
  if (major == TORCH_VERSION_MAJOR && minor == TORCH_VERSION_MINOR) return;
  fail(ErrorCode::kUnavailable, "the CUDA worker needs torch {}, and found {}.{}; run {}",
       TORCH_VERSION, major, minor, installed_file("bin/install-cuda"));
}

// Not cudaGetDeviceProperties, whose struct and symbol differ between CUDA's releases. The headers
// can be of an earlier one than torch's runtime.
int read_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  if (const cudaError_t error = cudaDeviceGetAttribute(&value, attribute, kDevice);
      error != cudaSuccess) {
    int runtime = 0;
    cudaRuntimeGetVersion(&runtime);
    fail(ErrorCode::kUnavailable,
         "CUDA cannot open the GPU ({}); check that nvidia-smi shows it, with CUDA {} or later",
         cudaGetErrorString(error), std::max(runtime, CUDART_VERSION) / 1000);
  }
  return value;
}

}  // namespace

Device open_device(DeviceKind kind, int threads, const GpuOptions& gpu) {
  require_own_torch();
  at::set_num_threads(threads);
  if (kind == DeviceKind::kCpu) return {counted_cpu_memory(), make_portable_backend("cpu")};
  const int architecture = 10 * read_attribute(cudaDevAttrComputeCapabilityMajor) +
                           read_attribute(cudaDevAttrComputeCapabilityMinor);
  keep_freed_memory();
  // The node names the GPU by its UUID.
  static CudaMemory memory(environment("CUDA_VISIBLE_DEVICES").value_or(""));
  return checked_cuda_device(memory, make_nvidia_accelerator(architecture), gpu);
}

}  // namespace ainode
