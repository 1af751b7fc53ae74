// The parts that the device "cpu" gets, on faked machines.

#include <random>

#include "ainode/common/os/machine.h"
#include "ainode/node/config/config.h"
#include "tests/support/files.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::SizeIs;

struct Shape {
  int sockets = 1;
  int nodes_per_socket = 1;
  int caches_per_node = 1;
  int cores_per_cache = 1;
  // The second hyperthreads are numbered after all the first ones.
  bool has_hyperthreads = false;
};

Machine machine_of(const std::vector<PhysicalCore>& cores) {
  Machine machine{.memory_bytes = 256 * kGiB,
                  .gpus = [] { return std::vector<Gpu>(); },
                  .precisions = {Precision::kFloat32, Precision::kInt8},
                  .topology = Topology(cores)};
  for (const PhysicalCore& core : cores)
    machine.cores.insert(machine.cores.end(), core.hyperthreads.begin(), core.hyperthreads.end());
  std::ranges::sort(machine.cores);
  return machine;
}

Machine server(const Shape& shape) {
  const int count =
      shape.sockets * shape.nodes_per_socket * shape.caches_per_node * shape.cores_per_cache;
  std::vector<PhysicalCore> cores;
  for (int core = 0; core < count; ++core) {
    const int cache = core / shape.cores_per_cache;
    const int node = cache / shape.caches_per_node;
    cores.push_back({node / shape.nodes_per_socket, node, cache, {core}});
    if (shape.has_hyperthreads) cores.back().hyperthreads.push_back(core + count);
  }
  return machine_of(cores);
}

Machine two_sockets() { return server({.sockets = 2, .cores_per_cache = 32}); }

DispatcherOptions read(const Machine& machine, const std::string& text = "") {
  return parse_config(text, "a.toml", machine).pools;
}

// Each device's cores, and of a part also its threads.
std::vector<std::string> layout(const Machine& machine, const std::string& text = "") {
  std::vector<std::string> lines;
  for (const DeviceOptions& device : read(machine, text).devices) {
    lines.push_back(format_cores(device.cores));
    if (device.threads) lines.back() += formatted(" x{}", *device.threads);
  }
  return lines;
}

TEST(CpuParts, TwoSocketsOf32Cores) {
  EXPECT_THAT(layout(two_sockets()),
              ElementsAre("0-15 x16", "16-31 x16", "32-47 x16", "48-63 x16"));
  EXPECT_THAT(
      layout(server({2, 1, 1, 32, true})),
      ElementsAre("0-15,64-79 x16", "16-31,80-95 x16", "32-47,96-111 x16", "48-63,112-127 x16"));
  EXPECT_EQ(parse_config("", "", two_sockets()).jobs.pools_per_model, 4);
}

TEST(CpuParts, FollowCachesAndNumaNodes) {
  EXPECT_THAT(layout(server({1, 1, 8, 8})), AllOf(SizeIs(4), Each(EndsWith("x16"))));
  EXPECT_THAT(layout(server({1, 1, 3, 8})), ElementsAre("0-7 x8", "8-15 x8", "16-23 x8"));
  EXPECT_THAT(layout(server({1, 1, 8, 6})), AllOf(SizeIs(4), Each(EndsWith("x12"))));
  // Two sockets in AMD's mode NPS4.
  EXPECT_THAT(layout(server({2, 4, 1, 8})), AllOf(SizeIs(8), Each(EndsWith("x8"))));
  EXPECT_THAT(layout(server({2, 1, 1, 8})), ElementsAre("0-7 x8", "8-15 x8"));
}

TEST(CpuParts, ASmallMachineStaysWhole) {
  // Six performance cores with hyperthreads, eight efficient ones, and two that have no L3 cache.
  std::vector<PhysicalCore> laptop;
  for (int core = 0; core < 22; core += core < 12 ? 2 : 1) {
    laptop.push_back({.cache = core / 20, .hyperthreads = {core}});
    if (core < 12) laptop.back().hyperthreads.push_back(core + 1);
  }
  EXPECT_THAT(layout(machine_of(laptop)), ElementsAre("0-21"));
  EXPECT_EQ(read(machine_of(laptop)).devices.at(0).name, "cpu");
  EXPECT_THAT(layout(server({1, 1, 2, 8, true})), ElementsAre("0-31"));

  std::vector<PhysicalCore> virtual_machine(16);
  for (int core = 0; core < 16; ++core) virtual_machine[core] = {core, 0, core, {core}};
  EXPECT_THAT(layout(machine_of(virtual_machine)), ElementsAre("0-15"));
}

TEST(CpuParts, KeepToTheMaskAndTheQuota) {
  Machine masked = two_sockets();
  masked.cores = parse_cores("20-51");
  EXPECT_THAT(layout(masked), ElementsAre("20-31 x12", "32-41 x10", "42-51 x10"));
  masked.cores = parse_cores("30-33");
  EXPECT_THAT(layout(masked), ElementsAre("30-33"));

  Machine container = two_sockets();
  container.quota_cores = 4;
  EXPECT_THAT(layout(container), ElementsAre("0-63"));
  container.quota_cores = 25;
  EXPECT_THAT(layout(container), ElementsAre("0-31 x13", "32-63 x12"));
}

TEST(CpuParts, WithNoSysfsAreRunsOfCores) {
  Machine machine = two_sockets();
  machine.topology = {};
  EXPECT_EQ(layout(machine), layout(two_sockets()));
}

TEST(CpuParts, AreFewerWhereMemoryIsShort) {
  Machine machine = two_sockets();
  EXPECT_EQ(read(machine).parts_note, "");
  machine.memory_bytes = 24 * kGiB;
  EXPECT_THAT(layout(machine), ElementsAre("0-31 x32", "32-63 x32"));
  EXPECT_THAT(read(machine).parts_note, HasSubstr("in 4 parts"));
  machine.memory_bytes = 4 * kGiB;
  EXPECT_THAT(layout(machine), ElementsAre("0-63"));
}

TEST(CpuParts, APoolIsReadAsForTheWholeDevice) {
  const std::string pool = "[[pool]]\nmodel = 'chronos-2'\n";
  for (const auto& [text, devices] : std::vector<std::pair<std::string, int>>{
           {pool + "precision = 'int8'", 4},
           {pool + "device = 'cpu'\nmemory = '10%'\nreplicas = 2", 4},
           {pool + "memory = '64GiB'", 2},
           {pool + "memory = '100%'", 1},
           {"[[device]]\nmemory = '90%'\n" + pool + "[[pool]]\nmodel = 'ets'", 4}}) {
    SCOPED_TRACE(text);
    Machine small = two_sockets();
    small.cores = {0, 1};
    const DispatcherOptions options = read(two_sockets(), text);
    EXPECT_THAT(options.devices, SizeIs(devices));
    EXPECT_EQ(options.pools.at(0).device, options.devices[0].name);
    EXPECT_EQ(options.pools[0].memory_bytes, read(small, text).pools.at(0).memory_bytes);
    const std::string printed = format_config(parse_config(text, "a.toml", two_sockets()));
    EXPECT_EQ(format_config(parse_config(printed, "a.toml", two_sockets())), printed);
  }
}

TEST(CpuParts, AConfigMayChooseTheLayout) {
  const Machine machine = two_sockets();
  EXPECT_THAT(layout(machine, "[[device]]\nparts = 1"), ElementsAre("0-63"));
  EXPECT_THAT(layout(machine, "[[device]]\nparts = 8"), AllOf(SizeIs(8), Each(EndsWith("x8"))));
  EXPECT_THAT(layout(machine, "[[device]]\ncores = '0-31'"), ElementsAre("0-15 x16", "16-31 x16"));
  EXPECT_THAT(
      layout(machine, "[[device]]\nname = 'cpu:0'\n[[pool]]\nmodel = 'ets'\ndevice = 'cpu:0'"),
      ElementsAre("0-63"));
  EXPECT_THAT(
      layout(machine, "[[device]]\ncores = '0-31'\n[[device]]\nname = 'cpu:1'\ncores = '32-63'"),
      ElementsAre("0-31", "32-63"));
  EXPECT_THAT(format_config(parse_config("[[device]]\nmemory = '64GiB'", "", machine)),
              HasSubstr("parts = 4\n# cpu/0 has 16 threads on cores 0-15, and 16GiB\n"));

  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"[[device]]\nparts = 65", "from 1 to 64"},
           {"[[device]]\nname = 'cpu:0'\nparts = 2", "only the device 'cpu' has parts"},
           {"[[device]]\nparts = 2\n[[pool]]\nmodel = 'ets'\nmemory = '60%'", "do not fit 2 parts"},
           {"[[pool]]\nmodel = 'ets'\ndevice = 'cpu/1'", "write 'cpu'"}}) {
    const std::string& refused = text;
    EXPECT_THAT(error_of([&] { read(machine, refused); }), HasSubstr(message));
  }
}

void expect_a_sound_layout(const Machine& machine, const DispatcherOptions& options, bool chose) {
  const std::vector<PhysicalCore> physical = machine.topology.physical_cores(machine.cores);
  std::set<int> nodes;
  for (const PhysicalCore& core : physical) nodes.insert(core.numa_node);
  const int64_t usable = std::min(std::ssize(physical), machine.quota_cores);
  std::vector<int> cores;
  int64_t physical_count = 0;
  int64_t threads = 0;
  int64_t bytes = 0;
  for (const DeviceOptions& device : options.devices) {
    const std::vector<PhysicalCore> own = machine.topology.physical_cores(device.cores);
    cores.insert(cores.end(), device.cores.begin(), device.cores.end());
    physical_count += std::ssize(own);
    threads += device.threads.value_or(usable);
    bytes += device.memory_bytes;
    ASSERT_THAT(device.threads.value_or(usable), AllOf(testing::Ge(1), testing::Le(own.size())));
    if (options.devices.size() >= nodes.size()) {
      EXPECT_EQ(own.front().numa_node, own.back().numa_node);
    }
    if (!chose && options.devices.size() > 1) {
      EXPECT_GE(device.memory_bytes, 4 * kGiB);
    }
  }
  std::ranges::sort(cores);
  EXPECT_EQ(cores, machine.cores);
  EXPECT_EQ(physical_count, physical.size()) << "hyperthreads were parted";
  EXPECT_EQ(threads, usable);
  EXPECT_EQ(bytes, machine.memory_bytes * 60 / 100 / kMiB * kMiB);
}

TEST(CpuParts, OnAnyMachineEachCoreIsInExactlyOneDevice) {
  for (int seed = 1; seed <= 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
    Machine machine = server({up_to(2), up_to(4), up_to(4), up_to(12), up_to(2) == 1});
    if (up_to(2) == 1) std::erase_if(machine.cores, [&](int core) { return core * up_to(3) % 3; });
    if (up_to(3) == 1) machine.quota_cores = up_to(80);
    machine.memory_bytes = kGiB << up_to(10);
    expect_a_sound_layout(machine, read(machine), /*chose=*/false);

    const int64_t most =
        std::min(std::ssize(machine.topology.physical_cores(machine.cores)), machine.quota_cores);
    const std::string chosen = formatted("[[device]]\nparts = {}", up_to(static_cast<int>(most)));
    expect_a_sound_layout(machine, read(machine, chosen), /*chose=*/true);
  }
}

}  // namespace
}  // namespace ainode::test
