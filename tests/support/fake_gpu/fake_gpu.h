#pragma once

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

// Two GPUs that exist as files: $FAKE_GPUS/UUID/PID holds the bytes that a process has taken.
namespace ainode::test {

inline constexpr int64_t kFakeGpuBytes = int64_t{6} << 30;

inline std::filesystem::path fake_gpu_folder(const std::string& uuid) {
  const char* all = std::getenv("FAKE_GPUS");
  return std::filesystem::path(all == nullptr ? "" : all) / uuid;
}

// While it exists, every batch on that GPU faults.
inline std::string fake_gpu_fault_file(const std::string& uuid) {
  return fake_gpu_folder(uuid).string() + ".fault";
}

inline void take_fake_gpu_bytes(const std::string& uuid, int pid, int64_t bytes) {
  const std::filesystem::path folder = fake_gpu_folder(uuid);
  std::filesystem::create_directories(folder);
  const std::string draft = folder.string() + "." + std::to_string(pid);
  std::ofstream(draft) << bytes;
  std::filesystem::rename(draft, folder / std::to_string(pid));
}

inline int64_t fake_gpu_free_bytes(const std::string& uuid) {
  int64_t free_bytes = kFakeGpuBytes;
  std::error_code absent;
  for (const auto& file : std::filesystem::directory_iterator(fake_gpu_folder(uuid), absent)) {
    int64_t bytes = 0;
    std::ifstream(file.path()) >> bytes;
    if (kill(std::stoi(file.path().filename()), 0) == 0) free_bytes -= bytes;
  }
  return free_bytes;
}

}  // namespace ainode::test
