#include "ainode/common/os/control_group.h"

#include "tests/support/files.h"

namespace ainode::test {
namespace {

using testing::FieldsAre;

struct ControlGroup : testing::Test {
  void set(const std::string& path, const std::string& value) const {
    root.write("sys/fs/cgroup/" + path, value + "\n");
  }
  ControlGroupLimits limits_in(const std::string& membership) const {
    root.write("proc/self/cgroup", membership);
    return ControlGroupLimits::read(root / "");
  }

  TempFolder root;
};

TEST_F(ControlGroup, Version1LimitsOfAServiceAndOfItsSlice) {
  set("memory/memory.limit_in_bytes", "9223372036854771712");
  set("memory/system.slice/memory.limit_in_bytes", "1000");
  set("memory/system.slice/a:b.service/memory.limit_in_bytes", "2000");
  set("cpu/cpu.cfs_quota_us", "-1");
  set("cpu/cpu.cfs_period_us", "100000");
  set("cpu/system.slice/a:b.service/cpu.cfs_quota_us", "250000");
  set("cpu/system.slice/a:b.service/cpu.cfs_period_us", "100000");
  EXPECT_THAT(limits_in("5:cpuset:/\n4:memory:/system.slice/a:b.service\n"
                        "3:cpu,cpuacct:/system.slice/a:b.service\n0::/\n"),
              FieldsAre(1000, 3));
}

TEST_F(ControlGroup, Version1InAContainerWhoseGroupIsMountedAsTheTop) {
  set("memory/memory.limit_in_bytes", "1000");
  set("cpu/cpu.cfs_quota_us", "50000");
  set("cpu/cpu.cfs_period_us", "100000");
  EXPECT_THAT(limits_in("4:memory:/docker/abc\n3:cpuacct,cpu:/docker/abc\n"), FieldsAre(1000, 1));
}

TEST_F(ControlGroup, Version2) {
  set("pod/memory.max", "1000");
  set("pod/cpu.max", "max 100000");
  set("pod/box/memory.max", "max");
  set("pod/box/cpu.max", "200000 100000");
  EXPECT_THAT(limits_in("0::/pod/box\n"), FieldsAre(1000, 2));
  EXPECT_THAT(limits_in("0::/other\n"), FieldsAre(INT64_MAX, INT64_MAX));
}

}  // namespace
}  // namespace ainode::test
