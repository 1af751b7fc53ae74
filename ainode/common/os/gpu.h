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
  // Its compute capability, such as 90 for 9.0.
  int architecture = 0;
  // Why it cannot be used, as in "it does not answer". Empty if it can.
  std::string obstacle;

  bool has_bfloat16() const { return architecture >= 80; }
};

// In the order of nvidia-smi, or of CUDA_VISIBLE_DEVICES if that is set. A GPU that cannot be used
// keeps its place, so that the others keep their numbers. None without a driver. It returns within
// about ten seconds, even if the driver hangs.
std::vector<Gpu> visible_gpus();

// The GPU's memory that no program holds. Throws an Error if the driver does not answer.
int64_t gpu_free_bytes(const std::string& uuid);

}  // namespace ainode
