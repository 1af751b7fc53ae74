#include "ainode/node/iotdb/load_sample.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

#include "ainode/common/base/units.h"

namespace ainode::iotdb {
namespace {

double percent(auto part, auto whole) {
  return whole > 0
             ? std::clamp(100 * static_cast<double>(part) / static_cast<double>(whole), 0.0, 100.0)
             : 0;
}

double memory_percent() {
  std::ifstream file("/proc/meminfo");
  std::map<std::string, int64_t> kib;
  for (std::string name, rest; file >> name >> kib[name]; std::getline(file, rest)) {
  }
  return percent(kib["MemTotal:"] - kib["MemAvailable:"], kib["MemTotal:"]);
}

}  // namespace

double LoadSampler::cpu_percent() {
  constexpr int kIdle = 3;
  constexpr int kWaitingForDisk = 4;
  // The later ones are counted in these too.
  constexpr int kCounters = 8;
  const std::scoped_lock lock(mutex_);
  std::ifstream file("/proc/stat");
  std::string label;
  file >> label;
  int64_t busy = 0;
  int64_t all = 0;
  int64_t ticks = 0;
  for (int counter = 0; counter < kCounters && file >> ticks; ++counter) {
    all += ticks;
    if (counter != kIdle && counter != kWaitingForDisk) busy += ticks;
  }
  return percent(busy - std::exchange(busy_ticks_, busy), all - std::exchange(all_ticks_, all));
}

wire::LoadSample LoadSampler::sample() {
  wire::LoadSample load;
  load.cpu_percent = cpu_percent();
  load.memory_percent = memory_percent();
  std::error_code error;
  // It is made only when the node joins a cluster.
  std::filesystem::path folder = folder_;
  while (folder.has_relative_path() && !std::filesystem::exists(folder, error))
    folder = folder.parent_path();
  const std::filesystem::space_info disk = std::filesystem::space(folder, error);
  if (error) return load;
  const uintmax_t used_bytes = disk.capacity - disk.free;
  load.disk_percent = percent(used_bytes, used_bytes + disk.available);
  load.free_disk_gib = static_cast<double>(disk.available) / kGiB;
  return load;
}

}  // namespace ainode::iotdb
