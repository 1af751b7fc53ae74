#include <iomanip>
#include <iostream>
#include <sstream>

#include "ainode/cli/commands.h"
#include "ainode/common/os/machine.h"
#include "ainode/common/os/paths.h"
#include "ainode/node/config/config.h"
#include "ainode/node/config/cpu_parts.h"

namespace ainode {
namespace {

std::string in_quotes(const std::string& text) {
  return (std::ostringstream() << std::quoted(text)).str();
}

std::string line(std::string_view key, const std::string& text) {
  return formatted("{} = {}\n", key, in_quotes(text));
}
template <typename Text>
std::string line(std::string_view key, const std::vector<Text>& texts) {
  std::vector<std::string> quoted;
  quoted.reserve(texts.size());
  for (const Text& text : texts) quoted.push_back(in_quotes(std::string(text)));
  return formatted("{} = [{}]\n", key, join(quoted));
}
std::string line(std::string_view key, double number) {
  return formatted("{} = {:.12g}\n", key, number);
}
std::string line(std::string_view key, int64_t number) {
  return formatted("{} = {}\n", key, number);
}

// format_bytes rounds.
std::string exact_size(int64_t bytes) {
  if (bytes % kGiB == 0) return formatted("{}GiB", bytes / kGiB);
  return bytes % kMiB == 0 ? formatted("{}MiB", bytes / kMiB) : formatted("{}B", bytes);
}

// A TOML table, after a blank line. `name` is in brackets if it is one of several.
std::string section(std::string_view name, std::initializer_list<std::string> lines) {
  return formatted("\n[{}]\n{}", name, join(lines, ""));
}

std::string format_node(const Config& config) {
  return section(
      "node",
      {line("listen", config.listen.to_string()),
       config.metrics_listen ? line("metrics_listen", config.metrics_listen->to_string()) : "",
       line("default_model", config.jobs.default_model),
       line("idle_exit_seconds", config.idle_exit_seconds),
       line("drain_seconds", config.drain_seconds),
       line("worker_timeout_seconds", config.pools.worker.timeout_seconds),
       config.log_file.empty() ? "" : line("log_file", config.log_file),
       line("max_log_size", exact_size(config.max_log_bytes))});
}

std::string format_limits(const Limits& limits) {
  return section(
      "limits",
      {line("max_frame_size", exact_size(limits.max_frame_bytes)),
       line("max_points", limits.max_points), line("max_covariates", limits.max_covariates),
       line("max_horizon", limits.max_horizon), line("max_windows", limits.max_windows),
       line("max_jobs", limits.max_jobs), line("max_connections", limits.max_connections),
       line("max_queued_memory", exact_size(limits.max_queued_bytes))});
}

std::string format_iotdb(const iotdb::Options& options) {
  return section(
      "iotdb",
      {line("listen", options.listen.to_string()),
       options.seed_config_node ? line("seed_config_node", options.seed_config_node->to_string())
                                : "",
       line("cluster_name", options.cluster_name), formatted("compact = {}\n", options.compact),
       line("timeout_seconds", options.timeout_seconds), line("system_dir", options.system_dir),
       options.models_dir.empty() ? "" : line("models_dir", options.models_dir),
       options.user.empty() ? "" : line("user", options.user)});
}

std::string format_cluster(const cluster::Membership& membership) {
  const cluster::Options& options = membership.cluster;
  const auto if_set = [](std::string_view key, const std::string& text) {
    return text.empty() ? "" : line(key, text);
  };
  return section(
      "cluster",
      {line("etcd", options.members_text()), line("name", options.name),
       line("advertise", Address{membership.advertise.host, membership.advertise.port}.to_string()),
       line("lease_seconds", membership.lease_seconds), if_set("user", options.access.user),
       options.access.password.empty() ? "" : "# password is set\n",
       if_set("ca_file", options.access.ca_file), if_set("certificate", options.access.certificate),
       if_set("key", options.access.key)});
}

std::string format_device(const DeviceOptions& device) {
  return section("[device]",
                 {line("name", device.name), line("memory", exact_size(device.memory_bytes)),
                  line("cores", format_cores(device.cores))});
}

// A config cannot name the parts of a divided CPU, so they are comments under the whole device.
std::string format_devices(const std::vector<DeviceOptions>& devices) {
  const std::optional<DeviceOptions> cpu = divisible_cpu(devices);
  std::string text;
  for (const DeviceOptions& device : devices) {
    if (!cpu || device.is_gpu()) {
      text += format_device(device);
    } else if (device.name == cpu->name || device.name == part_name(cpu->name, 0)) {
      text += format_device(*cpu) + line("parts", std::max<int64_t>(count_parts(devices), 1));
    }
    if (!device.threads) continue;
    text += formatted("# {} has {} on cores {}, and {}\n", device.name,
                      counted(*device.threads, "thread"), format_cores(device.cores),
                      format_bytes(device.memory_bytes));
  }
  return text;
}

}  // namespace

std::string format_config(const Config& config) {
  std::string text = format_node(config).substr(1) +
                     section("models", {line("add_from", config.models.add_from)}) +
                     format_limits(config.jobs.limits);
  if (config.auth.is_on()) text += section("auth", {"# token and admin_token are set\n"});
  if (config.tls.context)
    text +=
        section("tls", {line("certificate", config.tls.certificate), line("key", config.tls.key)});
  if (config.iotdb) text += format_iotdb(*config.iotdb);
  if (config.cluster) text += format_cluster(*config.cluster);
  text += format_devices(config.pools.devices);
  for (const PoolOptions& pool : config.pools.pools) {
    const DeviceOptions& device =
        *std::ranges::find(config.pools.devices, devices_in(pool.device)[0], &DeviceOptions::name);
    text += section("[pool]",
                    {line("model", pool.model),
                     pool.is_split() ? line("shard_across", devices_in(pool.device))
                                     : line("device", whole_device(pool.device)),
                     is_part(pool.device) ? formatted("# It starts on {}\n", pool.device) : "",
                     line("memory", exact_size(pool.memory_bytes)), line("replicas", pool.replicas),
                     line("max_running", pool.max_running.value_or(device.default_max_running())),
                     pool.max_step_tokens ? line("max_step_tokens", *pool.max_step_tokens)
                                          : "# max_step_tokens comes from the warm-up\n",
                     line("precision", std::string(name_of(pool.precision)))});
  }
  return text;
}

void config_check(const std::optional<std::string>& config_path) {
  const Config config = load_config(config_path);
  std::cout << (config.source.empty()
                    ? formatted("# There is no {}. The defaults:\n\n",
                                in_ainode_home("ainode.toml"))
                    : formatted("# {} is valid. A node that starts now has:\n\n", config.source))
            << format_config(config);
  for (const std::string& note : {config.pools.gpu_note, config.pools.parts_note}) {
    if (!note.empty()) std::cerr << "ainode: " << note << '\n';
  }
}

}  // namespace ainode
