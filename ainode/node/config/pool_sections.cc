#include "ainode/node/config/pool_sections.h"

#include <algorithm>

#include "ainode/common/channel/messages.h"
#include "ainode/common/channel/rank_link.h"
#include "ainode/common/os/machine.h"
#include "ainode/node/config/cpu_parts.h"
#include "ainode/worker/models/families.h"

namespace ainode {
namespace {

constexpr int64_t kDefaultMemoryPercent = 60;

// The number in "PREFIX:NUMBER".
std::optional<int64_t> number_after(std::string_view name, std::string_view prefix) {
  const std::optional<int64_t> number =
      take_prefix(name, {prefix}) ? parse_integer(name) : std::nullopt;
  return number >= 0 && formatted("{}", number.value_or(0)) == name ? number : std::nullopt;
}

bool names_gpu(const ConfigTable& table) {
  return table.text("name").value_or("").starts_with("cuda");
}

int64_t default_share(int64_t bytes) { return bytes * kDefaultMemoryPercent / 100 / kMiB * kMiB; }

DeviceOptions default_device(const Gpu& gpu, int64_t number, const Machine& machine) {
  DeviceOptions device{formatted("cuda:{}", number), machine.cores, default_share(gpu.memory_bytes),
                       gpu.uuid};
  if (gpu.has_bfloat16()) device.precisions.push_back(Precision::kBfloat16);
  return device;
}

// For a config that declares none: the CPU, and every GPU that can be used.
void find_devices(const Machine& machine, DispatcherOptions& options) {
  options.devices = {
      {"cpu", machine.cores, default_share(machine.memory_bytes), "", machine.precisions}};
  const std::vector<Gpu> gpus = machine.gpus();
  std::vector<std::string> notes;
  for (int64_t number = 0; number < std::ssize(gpus); ++number) {
    if (!gpus[number].obstacle.empty()) {
      notes.push_back(formatted("cuda:{} is not used, because {}; see nvidia-smi", number,
                                gpus[number].obstacle));
    } else if (machine.cuda_remedy.empty()) {
      options.devices.push_back(default_device(gpus[number], number, machine));
    } else {
      notes = {
          formatted("to use this machine's GPU, {}, and restart the node", machine.cuda_remedy)};
      break;
    }
  }
  options.gpu_note = join(notes, "; ");
}

DeviceOptions read_gpu(const ConfigTable& table, int64_t number, const Machine& machine) {
  const std::vector<Gpu> gpus = machine.gpus();
  if (number >= std::ssize(gpus)) {
    table.reject(
        "name",
        formatted(
            "there is no cuda:{}, since the node sees {}; see nvidia-smi and CUDA_VISIBLE_DEVICES",
            number, counted(std::ssize(gpus), "GPU")));
  }
  const Gpu& gpu = gpus[number];
  if (!gpu.obstacle.empty()) {
    table.reject(
        "name",
        formatted(
            "cuda:{} cannot be used, because {}; see nvidia-smi, or take it out of the config",
            number, gpu.obstacle));
  }
  if (!machine.cuda_remedy.empty()) {
    table.reject("name", formatted("the CUDA worker is not installed; {}", machine.cuda_remedy));
  }
  DeviceOptions device = default_device(gpu, number, machine);
  const int64_t bytes = table.bytes("memory", gpu.memory_bytes).value_or(device.memory_bytes);
  if (bytes > gpu.memory_bytes) {
    table.reject("memory", formatted("memory is {}, but the GPU has {}", format_bytes(bytes),
                                     format_bytes(gpu.memory_bytes)));
  }
  device.memory_bytes = bytes;
  return device;
}

DeviceOptions read_device(const ConfigTable& table, const Machine& machine,
                          int64_t default_cpu_bytes) {
  const std::string name = table.text("name").value_or("cpu");
  DeviceOptions device;
  if (const std::optional<int64_t> number = number_after(name, "cuda:")) {
    device = read_gpu(table, *number, machine);
  } else if (name == "cpu" || number_after(name, "cpu:")) {
    device.memory_bytes = table.bytes("memory", machine.memory_bytes).value_or(default_cpu_bytes);
    device.precisions = machine.precisions;
  } else {
    table.reject(
        "name",
        formatted("name must be 'cpu', or numbered as in 'cpu:1' or 'cuda:0', but it is '{}'",
                  name));
  }
  device.name = name;
  device.cores = table.parsed("cores", parse_cores).value_or(machine.cores);
  return device;
}

void check_cores(const ConfigTable& table, const DeviceOptions& device, const Machine& machine,
                 const std::vector<DeviceOptions>& earlier) {
  for (const int core : device.cores) {
    if (std::ranges::count(machine.cores, core) == 0) {
      table.reject("cores", formatted("cores includes {}, but the node may use only {}", core,
                                      format_cores(machine.cores)));
    }
    for (const DeviceOptions& other : earlier) {
      if (device.is_gpu() || other.is_gpu() || std::ranges::count(other.cores, core) == 0) continue;
      table.reject("cores", formatted("core {} also belongs to device '{}'; give each device cores "
                                      "of its own, as in cores = \"0-7\"",
                                      core, other.name));
    }
  }
}

std::vector<DeviceOptions> read_devices(const std::vector<ConfigTable>& tables,
                                        const Machine& machine) {
  const int64_t cpus = std::ssize(tables) - std::ranges::count_if(tables, names_gpu);
  const int64_t default_bytes = default_share(machine.memory_bytes / std::max<int64_t>(cpus, 1));
  std::vector<DeviceOptions> devices;
  int64_t total_bytes = 0;
  for (const ConfigTable& table : tables) {
    const DeviceOptions device = read_device(table, machine, default_bytes);
    if (std::ranges::count(devices, device.name, &DeviceOptions::name) > 0) {
      table.reject("name", formatted("there are two devices named '{}'", device.name));
    }
    check_cores(table, device, machine, devices);
    if (!device.is_gpu()) total_bytes += device.memory_bytes;
    if (total_bytes > machine.memory_bytes) {
      table.reject("memory",
                   formatted("the devices' memory comes to {}, but this machine has {}",
                             format_bytes(total_bytes), format_bytes(machine.memory_bytes)));
    }
    devices.push_back(device);
  }
  return devices;
}

const DeviceOptions& find_device(const ConfigTable& table, std::string_view key,
                                 const std::string& name,
                                 const std::vector<DeviceOptions>& devices) {
  std::vector<std::string_view> names;
  for (const DeviceOptions& device : devices) {
    if (device.name == name) return device;
    names.emplace_back(device.name);
  }
  if (whole_device(name) == "cpu" && is_part(name)) {
    table.reject(key, formatted("'{}' is a part, which the node chooses; write 'cpu', or declare "
                                "devices with cores of their own under [[device]]",
                                name));
  }
  table.reject(
      key, formatted("unknown device '{}'; the nearest is '{}'. Declare others under [[device]]",
                     name, nearest_name(name, names)));
}

// In the order in which they are declared.
std::vector<DeviceOptions> devices_of(const ConfigTable& table,
                                      std::vector<DeviceOptions> devices) {
  constexpr std::string_view kKey = "shard_across";
  if (!table.has(kKey)) {
    return {find_device(table, "device", table.text("device").value_or(devices[0].name), devices)};
  }
  if (table.has("device")) table.reject(kKey, "a pool has a device or shard_across; drop one");
  const std::vector<std::string> names = table.texts(kKey);
  if (names.size() < 2 || names.size() > RankLink::kMostRanks) {
    table.reject(kKey, formatted("shard_across needs 2 to {} devices, as in [\"cuda:0\", "
                                 "\"cuda:1\"]; for one, write device",
                                 RankLink::kMostRanks));
  }
  const bool is_on_gpus = find_device(table, kKey, names[0], devices).is_gpu();
  for (const std::string& name : names) {
    if (find_device(table, kKey, name, devices).is_gpu() != is_on_gpus) {
      table.reject(
          kKey,
          "ranks go at the pace of the slowest, so shard_across takes only GPUs or only CPUs");
    }
    if (std::ranges::count(names, name) > 1) {
      table.reject(kKey, formatted("shard_across has '{}' twice; give each rank a device", name));
    }
  }
  std::erase_if(devices, [&](const DeviceOptions& device) {
    return std::ranges::count(names, device.name) == 0;
  });
  return devices;
}

Precision read_precision(const ConfigTable& table, const CatalogueEntry& model,
                         const DeviceOptions& device) {
  const std::string name = table.text("precision").value_or("float32");
  const bool is_split = table.has("shard_across");
  std::vector<std::string> usable;
  const ModelFamily* family = find_family(model.traits.family);
  const std::vector<Precision> of_model =
      family != nullptr ? family->precisions : std::vector{Precision::kFloat32};
  for (const Precision each : of_model) {
    if (!device.has(each) || (is_split && each != Precision::kFloat32)) continue;
    if (name == name_of(each)) return each;
    usable.push_back(sql_text(name_of(each)));
  }
  const auto* known =
      std::ranges::find(kPrecisions, name, [](Precision each) { return name_of(each); });
  std::string reason = "there is no such precision";
  if (known != kPrecisions.end()) {
    reason = formatted("this processor lacks {}", instructions_for(*known));
    if (std::ranges::count(precisions_of(processor_isas().back()), *known) > 0 &&
        is_cpu_isa_limited()) {
      reason = formatted("AINODE_MAX_CPU_ISA rules out {}", instructions_for(*known));
    }
    if (device.is_gpu()) {
      reason = *known == Precision::kInt8 ? "int8 is for CPUs only"
                                          : "this GPU's compute capability is below 8.0";
    }
    if (is_split) reason = "a split pool is not lowered, since its rounding would differ";
    if (std::ranges::count(of_model, *known) == 0) {
      reason = model.traits.weight_bytes == 0
                   ? formatted("{} has no weights to lower", model.id)
                   : formatted("{} has not been shown to keep its accuracy in it", model.id);
    }
  }
  table.reject("precision",
               formatted("precision is '{}', but {}; use {}", name, reason, join(usable, " or ")));
}

PoolOptions read_pool(const ConfigTable& table, const std::vector<DeviceOptions>& devices,
                      const Machine& machine) {
  const DeviceOptions& device =
      *std::ranges::min_element(devices, {}, &DeviceOptions::memory_bytes);
  const std::optional<CatalogueEntry> model = read_model(table, "model", machine);
  if (!model) table.reject("model", R"(a pool needs a model, as in model = "chronos-2")");
  if (model->kind == CatalogueEntry::Kind::kBaseline)
    table.reject("model", formatted("{} runs in the node, and needs no pool", model->id));
  if (model->kind == CatalogueEntry::Kind::kAuto) {
    table.reject("model", formatted("auto has no pool of its own; give one each to {}, {} and {}",
                                    kAutoLead, kAutoSecond, kEts));
  }
  const bool is_classical = model->kind == CatalogueEntry::Kind::kClassical;
  if (is_classical && device.is_gpu()) {
    table.reject("device",
                 formatted("{} runs on a CPU only; give its pool such a device", model->id));
  }
  if (is_classical && devices.size() > 1) {
    table.reject("shard_across",
                 formatted("{} has no weights to split; give it a pool on each device", model->id));
  }
  std::vector<std::string_view> names;
  names.reserve(devices.size());
  for (const DeviceOptions& each : devices) names.emplace_back(each.name);
  PoolOptions pool{.model = model->id,
                   .device = join(names, ","),
                   .precision = read_precision(table, *model, device),
                   .is_classical = is_classical};
  const int64_t weight_bytes = model->traits.weight_bytes / std::ssize(devices);
  pool.replicas = table.integer("replicas", 1, 64).value_or(pool.replicas);
  pool.max_running = table.integer("max_running", 1, message::kMostRunning);
  pool.max_step_tokens = table.integer("max_step_tokens", 1, 1'000'000);
  pool.memory_bytes = table.bytes("memory", device.memory_bytes)
                          .value_or(std::min(default_pool_bytes(weight_bytes, device),
                                             device.memory_bytes / pool.replicas));
  // What lowered weights take, only the worker knows.
  if (pool.memory_bytes <= weight_bytes && pool.precision == Precision::kFloat32) {
    table.reject(
        "memory",
        formatted(
            "the pool's memory is {}, but the weights of {} alone take {}{}; give it {} or more",
            format_bytes(pool.memory_bytes), model->id, format_bytes(weight_bytes),
            pool.is_split() ? " on each device" : "",
            format_bytes(least_pool_bytes(weight_bytes, device))));
  }
  return pool;
}

using BytesByDevice = std::map<std::string, int64_t>;

// For a pool that names no device, in a config that declares none: the first GPU that suits it.
std::optional<PoolOptions> read_for_a_gpu(const ConfigTable& table, const Machine& machine,
                                          const std::vector<DeviceOptions>& devices,
                                          BytesByDevice& reserved_bytes) {
  const std::optional<CatalogueEntry> model = read_model(table, "model", machine);
  if (!model || model->traits.weight_bytes == 0 || table.has("device") || table.has("shard_across"))
    return std::nullopt;
  for (const DeviceOptions& device : devices) {
    if (!device.is_gpu()) continue;
    try {
      PoolOptions pool = read_pool(table, {device}, machine);
      pool.may_move = true;
      // A smaller budget was meant for a CPU, where no CUDA context takes part of it.
      if (pool.memory_bytes >= least_pool_bytes(model->traits.weight_bytes, device) &&
          pool.memory_bytes <= (device.memory_bytes - reserved_bytes[device.name]) / pool.replicas)
        return pool;
    } catch (const Error&) {
      // If it suits no CPU either, reading it for that says so.
      continue;
    }
  }
  return std::nullopt;
}

void read_pools(const ConfigTable& file, const Machine& machine, bool prefers_gpus,
                DispatcherOptions& options) {
  BytesByDevice reserved_bytes;
  for (const ConfigTable& table :
       file.tables("pool", {"model", "device", "shard_across", "memory", "replicas", "max_running",
                            "max_step_tokens", "precision"})) {
    const std::optional<PoolOptions> on_a_gpu =
        prefers_gpus ? read_for_a_gpu(table, machine, options.devices, reserved_bytes)
                     : std::nullopt;
    const PoolOptions& pool = options.pools.emplace_back(
        on_a_gpu ? *on_a_gpu : read_pool(table, devices_of(table, options.devices), machine));
    const PoolOptions& first = *std::ranges::find(options.pools, pool.model, &PoolOptions::model);
    if (first.precision != pool.precision) {
      table.reject("precision", formatted("another pool of {} has the precision '{}'; give all its "
                                          "pools the same, so that they agree",
                                          pool.model, name_of(first.precision)));
    }
    for (const DeviceOptions& device : options.devices) {
      if (!is_on_device(pool.device, device.name)) continue;
      const int64_t bytes = reserved_bytes[device.name] +=
          std::min(pool.memory_bytes, INT64_MAX / 128) * pool.replicas;
      if (bytes <= device.memory_bytes) continue;
      table.reject("memory",
                   formatted("the pools on device '{}' come to {}, but it has {}; lower their "
                             "memory or replicas, or raise the device's memory",
                             device.name, format_bytes(bytes), format_bytes(device.memory_bytes)));
    }
  }
}

}  // namespace

void read_devices_and_pools(const ConfigTable& file, const Machine& machine,
                            DispatcherOptions& options) {
  const std::vector<ConfigTable> declared =
      file.tables("device", {"name", "memory", "cores", "parts"});
  if (declared.empty()) {
    find_devices(machine, options);
  } else {
    options.devices = read_devices(declared, machine);
  }
  try {
    read_pools(file, machine, /*prefers_gpus=*/declared.empty(), options);
  } catch (const Error& error) {
    if (options.gpu_note.empty()) throw;
    // The pool may have been written for that GPU.
    fail(error.code(), "{}. Note: {}", error.what(), options.gpu_note);
  }
  divide_cpu(declared, machine, options);
}

}  // namespace ainode
