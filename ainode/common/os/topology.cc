#include "ainode/common/os/topology.h"

#include <algorithm>

#include "ainode/common/base/error.h"
#include "ainode/common/base/text.h"
#include "ainode/common/os/file.h"
#include "ainode/common/os/machine.h"

namespace ainode {
namespace {

// A file such as "0-3,8". Empty if it is absent or holds something else.
std::vector<int> read_number_list(const std::string& path) try {
  const std::string text = read_if_present(path);
  return text.empty() ? std::vector<int>() : parse_cores(text);
} catch (const Error&) {
  return {};
}

// The lowest core that shares the L3 cache, or 0 if there is no such cache.
int read_l3_cache(const std::string& core_folder) {
  for (int index = 0;; ++index) {
    const std::string folder = formatted("{}/cache/index{}", core_folder, index);
    const std::string level = read_if_present(folder + "/level");
    if (level.empty()) return 0;
    if (level != "3") continue;
    const std::vector<int> sharing = read_number_list(folder + "/shared_cpu_list");
    return sharing.empty() ? 0 : sharing.front();
  }
}

}  // namespace

Topology::Topology(const std::vector<PhysicalCore>& cores) {
  for (const PhysicalCore& core : cores) {
    for (const int hyperthread : core.hyperthreads) cores_[hyperthread] = core;
  }
}

Topology Topology::read(const std::vector<int>& cores, const std::string& root) {
  const std::string system = root + "/sys/devices/system";
  std::map<int, int> node_of_core;
  for (const int node : read_number_list(system + "/node/online")) {
    for (const int core : read_number_list(formatted("{}/node/node{}/cpulist", system, node)))
      node_of_core[core] = node;
  }
  std::vector<PhysicalCore> found;
  for (const int core : cores) {
    const std::string folder = formatted("{}/cpu/cpu{}", system, core);
    std::vector<int> siblings = read_number_list(folder + "/topology/thread_siblings_list");
    if (std::ranges::count(siblings, core) == 0) siblings = {core};
    const int64_t socket =
        parse_integer(read_if_present(folder + "/topology/physical_package_id")).value_or(0);
    found.push_back(
        {static_cast<int>(socket), node_of_core[core], read_l3_cache(folder), std::move(siblings)});
  }
  return Topology(found);
}

std::vector<PhysicalCore> Topology::physical_cores(const std::vector<int>& cores) const {
  // By the first hyperthread, which need not be among `cores`.
  std::map<int, PhysicalCore> found;
  for (const int core : cores) {
    const auto known = cores_.find(core);
    const PhysicalCore whole =
        known == cores_.end() ? PhysicalCore{.hyperthreads = {core}} : known->second;
    const PhysicalCore place{whole.socket, whole.numa_node, whole.cache};
    found.try_emplace(whole.hyperthreads.front(), place).first->second.hyperthreads.push_back(core);
  }
  std::vector<PhysicalCore> sorted;
  sorted.reserve(found.size());
  for (auto& [first, core] : found) sorted.push_back(std::move(core));
  std::ranges::sort(sorted);
  return sorted;
}

}  // namespace ainode
