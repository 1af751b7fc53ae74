#pragma once

#include <map>
#include <string>
#include <vector>

namespace ainode {

// A processor core, with the one or more hyperthreads that Linux numbers as cores of their own.
struct PhysicalCore {
  int socket = 0;
  int numa_node = 0;
  // The cores that share an L3 cache have the same number here.
  int cache = 0;
  std::vector<int> hyperthreads;

  auto operator<=>(const PhysicalCore&) const = default;
};

// Where this machine's cores lie. Of a core that it does not know, as where sysfs is missing, it
// assumes that it has no sibling, and lies on the first socket, NUMA node and cache.
class Topology {
 public:
  Topology() = default;
  explicit Topology(const std::vector<PhysicalCore>& cores);
  // Looks up `cores` in sysfs. `root` is the folder that holds sys/.
  static Topology read(const std::vector<int>& cores, const std::string& root = "");

  // The physical cores that `cores` run on, each with only those of its hyperthreads. They are
  // sorted by socket, NUMA node and cache, so that neighbours in the list are near each other.
  std::vector<PhysicalCore> physical_cores(const std::vector<int>& cores) const;

 private:
  // By the number of each hyperthread.
  std::map<int, PhysicalCore> cores_;
};

}  // namespace ainode
