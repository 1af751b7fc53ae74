#include "ainode/common/os/topology.h"

#include "tests/support/files.h"

namespace ainode::test {
namespace {

using testing::ElementsAre;

struct Sysfs : testing::Test {
  void set(const std::string& path, const std::string& value) const {
    root.write("sys/devices/system/" + path, value + "\n");
  }
  std::vector<PhysicalCore> read(const std::vector<int>& cores) const {
    return Topology::read(cores, root / "").physical_cores(cores);
  }

  TempFolder root;
};

// As on many Intel servers: the sockets alternate, and the second hyperthreads come last.
TEST_F(Sysfs, GivesSocketsNodesCachesAndSiblings) {
  set("node/online", "0,2");
  set("node/node0/cpulist", "0,2,4,6");
  set("node/node2/cpulist", "1,3,5,7");
  for (int core = 0; core < 8; ++core) {
    const std::string folder = formatted("cpu/cpu{}/", core);
    set(folder + "topology/physical_package_id", std::to_string(core % 2));
    set(folder + "topology/thread_siblings_list", formatted("{},{}", core % 4, core % 4 + 4));
    set(folder + "cache/index0/level", "2");
    set(folder + "cache/index0/shared_cpu_list", std::to_string(core));
    set(folder + "cache/index1/level", "3");
    set(folder + "cache/index1/shared_cpu_list", core % 2 == 0 ? "0,2,4,6" : "1,3,5,7");
  }
  EXPECT_THAT(read({0, 1, 2, 3, 4, 5, 6, 7}),
              ElementsAre(PhysicalCore{0, 0, 0, {0, 4}}, PhysicalCore{0, 0, 0, {2, 6}},
                          PhysicalCore{1, 2, 1, {1, 5}}, PhysicalCore{1, 2, 1, {3, 7}}));
  EXPECT_THAT(read({1, 5, 6}),
              ElementsAre(PhysicalCore{0, 0, 0, {6}}, PhysicalCore{1, 2, 1, {1, 5}}));
}

TEST_F(Sysfs, WhereItIsMissingOrGarbledEachCoreStandsAlone) {
  const auto are_alone = ElementsAre(PhysicalCore{0, 0, 0, {0}}, PhysicalCore{0, 0, 0, {1}});
  EXPECT_THAT(read({0, 1}), are_alone);
  set("node/online", "0-1");
  set("node/node1/cpulist", "");
  set("cpu/cpu0/topology/thread_siblings_list", "none");
  set("cpu/cpu0/cache/index0/level", "3");
  set("cpu/cpu1/topology/thread_siblings_list", "0");
  set("cpu/cpu1/topology/physical_package_id", "?");
  EXPECT_THAT(read({0, 1}), are_alone);
}

}  // namespace
}  // namespace ainode::test
