#include "ainode/cli/config.h"

#include <algorithm>
#include <filesystem>

#include "ainode/base/machine.h"
#include "ainode/base/paths.h"
#include "ainode/channel/messages.h"
#include "ainode/cli/config_table.h"

namespace ainode {
namespace {

constexpr double kYearSeconds = 365 * 86'400;
constexpr int64_t kDefaultMemoryPercent = 60;

const CatalogueEntry* model_named(const std::string& name) { return &find_model(name); }

void read_node(const ConfigTable& file, Config& config) {
  const ConfigTable node = file.table("node", {"listen", "default_model", "idle_exit_seconds",
                                               "drain_seconds", "worker_timeout_seconds"});
  config.listen = node.parsed("listen", Address::parse).value_or(config.listen);
  if (!config.listen.is_local()) {
    node.reject("listen",
                cat("listen is ", config.listen.to_string(), ", but the node has no login, ",
                    "so it serves this machine only; use 127.0.0.1 or unix:PATH"));
  }
  if (const auto model = node.parsed("default_model", model_named)) {
    config.jobs.default_model = (*model)->id;
  }
  const auto read_seconds = [&](std::string_view key, double lowest, double& seconds) {
    seconds = node.number(key, lowest, kYearSeconds).value_or(seconds);
  };
  read_seconds("idle_exit_seconds", 1, config.idle_exit_seconds);
  read_seconds("drain_seconds", 0, config.drain_seconds);
  read_seconds("worker_timeout_seconds", 1, config.pools.worker.timeout_seconds);
}

void read_limits(const ConfigTable& file, const Machine& machine, Limits& limits) {
  const ConfigTable table = file.table("limits", {"max_horizon", "max_jobs", "max_queued_memory"});
  // One series' result must fit a frame, with the most quantiles that a call may ask for.
  limits.max_horizon = table.integer("max_horizon", 1, 30'000).value_or(limits.max_horizon);
  limits.max_jobs = table.integer("max_jobs", 1, 1'000'000).value_or(limits.max_jobs);
  limits.max_queued_bytes =
      table.bytes("max_queued_memory", machine.memory_bytes).value_or(limits.max_queued_bytes);
}

std::string read_device_name(const ConfigTable& table) {
  std::string name = table.text("name").value_or("cpu");
  if (name.starts_with("cuda")) {
    table.reject("name",
                 cat("name is '", name, "', but this version runs on CPUs only; use 'cpu'"));
  }
  if (name != "cpu" &&
      (!name.starts_with("cpu:") || parse_integer(name.substr(4)).value_or(-1) < 0)) {
    table.reject("name", cat("name must be 'cpu', or 'cpu:' and a number, but it is '", name, "'"));
  }
  return name;
}

void check_cores(const ConfigTable& table, const DeviceOptions& device, const Machine& machine,
                 const std::vector<DeviceOptions>& earlier) {
  for (const int core : device.cores) {
    if (std::ranges::count(machine.cores, core) == 0) {
      table.reject("cores", cat("cores includes ", core, ", but the node may use only ",
                                format_cores(machine.cores)));
    }
    for (const DeviceOptions& other : earlier) {
      if (std::ranges::count(other.cores, core) == 0) continue;
      table.reject("cores", cat("core ", core, " also belongs to device '", other.name,
                                "'; give each device cores of its own, as in cores = \"0-7\""));
    }
  }
}

std::vector<DeviceOptions> read_devices(const ConfigTable& file, const Machine& machine) {
  const std::vector<ConfigTable> tables = file.tables("device", {"name", "memory", "cores"});
  const int64_t default_bytes = machine.memory_bytes * kDefaultMemoryPercent / 100 /
                                std::max<int64_t>(std::ssize(tables), 1) / kMiB * kMiB;
  if (tables.empty()) return {{"cpu", machine.cores, default_bytes}};

  std::vector<DeviceOptions> devices;
  int64_t total_bytes = 0;
  for (const ConfigTable& table : tables) {
    const DeviceOptions device{read_device_name(table),
                               table.parsed("cores", parse_cores).value_or(machine.cores),
                               table.bytes("memory", machine.memory_bytes).value_or(default_bytes)};
    if (std::ranges::count(devices, device.name, &DeviceOptions::name) > 0) {
      table.reject("name", cat("there are two devices named '", device.name, "'"));
    }
    check_cores(table, device, machine, devices);
    total_bytes += device.memory_bytes;
    if (total_bytes > machine.memory_bytes) {
      table.reject("memory", cat("the devices' memory comes to ", format_bytes(total_bytes),
                                 ", but this machine has ", format_bytes(machine.memory_bytes)));
    }
    devices.push_back(device);
  }
  return devices;
}

const DeviceOptions& device_of(const ConfigTable& table,
                               const std::vector<DeviceOptions>& devices) {
  const std::string name = table.text("device").value_or(devices.front().name);
  std::vector<std::string_view> names;
  for (const DeviceOptions& device : devices) {
    if (device.name == name) return device;
    names.emplace_back(device.name);
  }
  table.reject("device", cat("unknown device '", name, "'; the nearest is '",
                             nearest_name(name, names), "'. Declare others under [[device]]"));
}

PoolOptions read_pool(const ConfigTable& table, const DeviceOptions& device) {
  const CatalogueEntry* model = table.parsed("model", model_named).value_or(nullptr);
  if (model == nullptr) table.reject("model", R"(a pool needs a model, as in model = "chronos-2")");
  if (model->is_baseline()) table.reject("model", "a baseline runs in the node, and needs no pool");
  if (const std::string precision = table.text("precision").value_or("float32");
      precision != "float32") {
    table.reject("precision",
                 cat("precision is '", precision, "', but this version has 'float32' only"));
  }

  PoolOptions pool{.model = model->id, .device = device.name};
  pool.replicas = table.integer("replicas", 1, 64).value_or(pool.replicas);
  pool.max_running =
      table.integer("max_running", 1, message::kMostRunning).value_or(pool.max_running);
  pool.max_step_tokens = table.integer("max_step_tokens", 1, 1'000'000);
  pool.memory_bytes = table.bytes("memory", device.memory_bytes)
                          .value_or(std::min(default_pool_bytes(model->size_bytes()),
                                             device.memory_bytes / pool.replicas));
  if (pool.memory_bytes <= model->size_bytes()) {
    table.reject("memory", cat("the pool's memory is ", format_bytes(pool.memory_bytes),
                               ", but the weights of ", model->id, " alone take ",
                               format_bytes(model->size_bytes()), "; give it ",
                               format_bytes(least_pool_bytes(model->size_bytes())), " or more"));
  }
  return pool;
}

void read_pools(const ConfigTable& file, PoolsOptions& options) {
  std::map<std::string, int64_t> reserved_bytes;
  for (const ConfigTable& table :
       file.tables("pool", {"model", "device", "memory", "replicas", "max_running",
                            "max_step_tokens", "precision"})) {
    const DeviceOptions& device = device_of(table, options.devices);
    const PoolOptions& pool = options.pools.emplace_back(read_pool(table, device));
    const int64_t bytes = reserved_bytes[device.name] +=
        std::min(pool.memory_bytes, INT64_MAX / 128) * pool.replicas;
    if (bytes > device.memory_bytes) {
      table.reject("memory",
                   cat("the pools on device '", device.name, "' come to ", format_bytes(bytes),
                       ", but it has ", format_bytes(device.memory_bytes),
                       "; lower their memory or replicas, or raise the device's memory"));
    }
  }
}

}  // namespace

Config parse_config(std::string_view text, const std::string& source, const Machine& machine) {
  const ConfigTable file = ConfigTable::parse(text, source, {"node", "device", "pool", "limits"});
  Config config{.source = source};
  config.pools.worker.program = installed_file("libexec/ainode-worker");
  read_node(file, config);
  read_limits(file, machine, config.jobs.limits);
  config.pools.devices = read_devices(file, machine);
  read_pools(file, config.pools);
  return config;
}

Config load_config(const std::optional<std::string>& path) {
  const Machine machine{machine_memory_bytes(), allowed_cores()};
  const std::string source = path ? *path : in_ainode_home("ainode.toml");
  if (!path && !std::filesystem::exists(source)) return parse_config("", "", machine);
  return parse_config(read_file(source), source, machine);
}

}  // namespace ainode
