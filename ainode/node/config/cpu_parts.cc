#include "ainode/node/config/cpu_parts.h"

#include <algorithm>

#include "ainode/node/config/core_layout.h"
#include "ainode/node/registry/built_in.h"

namespace ainode {
namespace {

// Memory goes with threads, so a new pool, which looks for free memory, prefers a large part.
std::vector<DeviceOptions> parts_of(const DeviceOptions& whole, const CoreLayout& layout,
                                    int64_t count) {
  std::vector<DeviceOptions> parts;
  int64_t left_bytes = whole.memory_bytes;
  for (CoreGroup& group : layout.divide(count)) {
    DeviceOptions& part = parts.emplace_back(whole);
    part.name = part_name(whole.name, std::ssize(parts) - 1);
    part.cores = std::move(group.cores);
    part.threads = group.threads;
    part.memory_bytes = whole.memory_bytes * group.threads / layout.threads() / kMiB * kMiB;
    left_bytes -= part.memory_bytes;
  }
  parts.front().memory_bytes += left_bytes;
  return parts;
}

// What a part keeps for pools that are not in the config. It is enough for any checked built-in
// model beside another one's helper, so that a loaded model does not keep a bulk job off the part.
// Room for the unchecked ones, of up to 6 GiB, would keep most machines from being divided at all.
int64_t spare_bytes_of_a_part(const DeviceOptions& cpu) {
  int64_t most_bytes = 0;
  for (const CatalogueEntry& model : built_in_models()) {
    if (is_checked(model))
      most_bytes = std::max(most_bytes, default_pool_bytes(model.traits.weight_bytes, cpu));
  }
  return 2 * most_bytes;
}

// Puts the pools of the whole device on its parts, the largest first, each where most memory is
// free. Nothing if that leaves some part with less than `spare_bytes`.
std::optional<std::vector<PoolOptions>> move_to_parts(std::vector<PoolOptions> pools,
                                                      std::vector<DeviceOptions> parts,
                                                      int64_t spare_bytes) {
  const auto bytes_of = [](const PoolOptions* pool) { return pool->memory_bytes * pool->replicas; };
  std::vector<PoolOptions*> moving;
  for (PoolOptions& pool : pools) {
    if (pool.device == whole_device(parts[0].name)) moving.push_back(&pool);
  }
  std::ranges::stable_sort(moving, std::greater(), bytes_of);
  for (PoolOptions* pool : moving) {
    DeviceOptions& roomiest = *std::ranges::max_element(parts, {}, &DeviceOptions::memory_bytes);
    pool->device = roomiest.name;
    roomiest.memory_bytes -= bytes_of(pool);
  }
  if (std::ranges::min(parts, {}, &DeviceOptions::memory_bytes).memory_bytes < spare_bytes)
    return std::nullopt;
  return pools;
}

// False, with `options` unchanged, if the memory does not allow that many parts.
bool try_to_divide(const DeviceOptions& whole, const CoreLayout& layout, int64_t count,
                   int64_t spare_bytes, DispatcherOptions& options) {
  if (count == 1) return true;
  const std::vector<DeviceOptions> parts = parts_of(whole, layout, count);
  std::optional<std::vector<PoolOptions>> pools = move_to_parts(options.pools, parts, spare_bytes);
  if (!pools) return false;
  options.pools = std::move(*pools);
  std::vector<DeviceOptions>& devices = options.devices;
  const auto place = devices.erase(std::ranges::find(devices, whole.name, &DeviceOptions::name));
  devices.insert(place, parts.begin(), parts.end());
  return true;
}

}  // namespace

void divide_cpu(const std::vector<ConfigTable>& declared, const Machine& machine,
                DispatcherOptions& options) {
  const std::optional<DeviceOptions> cpu = divisible_cpu(options.devices);
  const ConfigTable* asking = nullptr;
  for (const ConfigTable& table : declared) {
    if (!table.has("parts")) continue;
    if (!cpu || table.text("name").value_or(cpu->name) != cpu->name) {
      table.reject("parts",
                   "only the device 'cpu' has parts, and only if there is no other CPU device; "
                   "take parts out");
    }
    asking = &table;
  }
  if (!cpu) return;

  const CoreLayout layout(machine.topology.physical_cores(cpu->cores), machine.quota_cores);
  if (asking != nullptr) {
    const int64_t count = asking->integer("parts", 1, layout.threads()).value_or(1);
    if (try_to_divide(*cpu, layout, count, /*spare_bytes=*/0, options)) return;
    asking->reject("parts", formatted("the pools on device 'cpu' do not fit {} parts of about {}; "
                                      "lower parts, or the pools' memory or replicas",
                                      count, format_bytes(cpu->memory_bytes / count)));
  }
  const std::vector<int64_t> counts = layout.group_counts();
  const int64_t spare_bytes = spare_bytes_of_a_part(*cpu);
  for (const int64_t count : counts) {
    if (try_to_divide(*cpu, layout, count, spare_bytes, options)) return;
    options.parts_note = formatted(
        "bulk jobs may be faster with the device cpu in {} parts, but each part needs {} beside "
        "its pools; raise the device's memory, or lower that of the pools{}",
        counts.front(), format_bytes(spare_bytes), kInTheConfig);
  }
}

std::optional<DeviceOptions> divisible_cpu(const std::vector<DeviceOptions>& devices) {
  DeviceOptions whole{.name = "cpu"};
  for (const DeviceOptions& device : devices) {
    if (device.is_gpu()) continue;
    if (whole_device(device.name) != whole.name) return std::nullopt;
    whole.cores.insert(whole.cores.end(), device.cores.begin(), device.cores.end());
    whole.memory_bytes += device.memory_bytes;
    whole.precisions = device.precisions;
  }
  std::ranges::sort(whole.cores);
  return whole.cores.empty() ? std::nullopt : std::optional(whole);
}

}  // namespace ainode
