#pragma once

#include <cstdint>
#include <vector>

#include "ainode/common/os/topology.h"

namespace ainode {

// The cores of one worker, and how many threads it may run on them.
struct CoreGroup {
  std::vector<int> cores;
  int64_t threads = 0;
};

// Divides a machine's cores into groups, each of which one worker can use well. Every core is in
// exactly one group, together with its hyperthreads.
class CoreLayout {
 public:
  // A larger worker would gain little; see "Large machines" in docs/architecture.md.
  static constexpr int64_t kMostThreads = 16;

  // `cores` are sorted as by Topology::physical_cores. `quota` is the control group's, in cores.
  CoreLayout(std::vector<PhysicalCore> cores, int64_t quota);

  // Of all groups together: one for each physical core, within the quota.
  int64_t threads() const { return threads_; }
  // The numbers of groups that suit the machine: the best one, and then ever smaller ones down
  // to 1.
  std::vector<int64_t> group_counts() const;
  // `count` is from 1 to threads(). A group spans NUMA nodes or sockets only if there are fewer
  // groups than those.
  std::vector<CoreGroup> divide(int64_t count) const;

 private:
  // The cores of one socket and NUMA node, which are equally near to their memory.
  using Domain = std::vector<PhysicalCore>;

  int64_t groups_for(const Domain& domain) const;

  const int64_t core_count_;
  const int64_t threads_;
  std::vector<Domain> domains_;
};

}  // namespace ainode
