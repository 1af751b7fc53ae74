#pragma once

#include <cstdint>
#include <string>
#include <vector>

// NVIDIA GPUs as the driver's NVML reports them, which needs neither libtorch nor a CUDA context.
namespace ainode {

struct Gpu {
  // "GPU-…", which CUDA_VISIBLE_DEVICES takes.
  std::string uuid;
  int64_t memory_bytes = 0;
};

// In the order of nvidia-smi, or of CUDA_VISIBLE_DEVICES if that is set. None without a driver.
std::vector<Gpu> visible_gpus();

// The GPU's memory that no program holds. Throws an Error if the driver does not answer.
int64_t gpu_free_bytes(const std::string& uuid);

}  // namespace ainode
