#include "ainode/node/config/config.h"

#include <algorithm>
#include <filesystem>

#include "ainode/common/os/control_group.h"
#include "ainode/common/os/machine.h"
#include "ainode/common/os/paths.h"
#include "ainode/node/config/cluster_section.h"
#include "ainode/node/config/iotdb_properties.h"
#include "ainode/node/config/pool_sections.h"

namespace ainode {
namespace {

constexpr std::string_view kCudaWorker = "libexec/ainode-worker-cuda";
constexpr double kYearSeconds = 365 * 86'400;
constexpr size_t kShortestToken = 16;
constexpr size_t kLongestToken = 1024;

// No error may quote a token.
std::string read_token(const ConfigTable& table, std::string_view key) {
  std::string token = table.secret(key).value_or("");
  const bool is_printable = std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; });
  if (token.size() < kShortestToken || token.size() > kLongestToken || !is_printable) {
    table.reject(key, formatted("[auth] needs {}: {} or more ASCII characters with no spaces, as "
                                "from `openssl rand -hex 16`",
                                key, kShortestToken));
  }
  return token;
}

AuthOptions read_auth(const ConfigTable& file) {
  const ConfigTable table = file.table("auth", {"token", "admin_token"});
  if (!file.has("auth")) return {};
  AuthOptions auth{read_token(table, "token"), read_token(table, "admin_token")};
  if (auth.token == auth.admin_token)
    table.reject("admin_token", "admin_token must differ from token");
  return auth;
}

void read_tls(const ConfigTable& file, Config& config) {
  const ConfigTable table = file.table("tls", {"certificate", "key"});
  if (!file.has("tls")) return;
  TlsOptions& tls = config.tls;
  tls = {table.path("certificate"), table.path("key")};
  if (tls.certificate.empty() || tls.key.empty())
    table.reject("key", "[tls] needs both certificate and key, as PEM files");
  if (config.listen.is_unix())
    table.reject("certificate", "[tls] needs a listen address of host:port");
  tls.context = table.parsed("certificate", [&](const std::string&) {
    return TlsContext::for_server(tls.certificate, tls.key);
  });
}

std::optional<Address> read_address(const ConfigTable& node, std::string_view key,
                                    const Config& config) {
  std::optional<Address> address = node.parsed(key, [&](std::string_view text) {
    if (text == "unix:" || !take_prefix(text, {"unix:"})) return Address::parse(text);
    return Address{.socket_path = node.beside_file(text)};
  });
  if (address && address->uses_tls)
    node.reject(key, formatted("write {} as host:port; [tls] is what turns TLS on", key));
  if (address && !address->is_local() && !config.auth.is_on()) {
    node.reject(key,
                formatted("{} is {}, but without a login the node serves this machine only; set "
                          "token and admin_token under [auth], or use 127.0.0.1 or unix:PATH",
                          key, address->to_string()));
  }
  return address;
}

void read_node(const ConfigTable& file, const Machine& machine, Config& config) {
  const ConfigTable node =
      file.table("node", {"listen", "metrics_listen", "default_model", "idle_exit_seconds",
                          "drain_seconds", "worker_timeout_seconds", "log_file", "max_log_size"});
  config.listen = read_address(node, "listen", config).value_or(config.listen);
  config.metrics_listen = read_address(node, "metrics_listen", config);
  if (config.metrics_listen == config.listen)
    node.reject("metrics_listen", "metrics_listen must differ from listen");
  config.log_file = node.path("log_file");
  config.max_log_bytes =
      node.bytes("max_log_size", machine.memory_bytes).value_or(config.max_log_bytes);
  if (const auto model = read_model(node, "default_model", machine))
    config.jobs.default_model = model->id;
  const auto read_seconds = [&](std::string_view key, double lowest, double& seconds) {
    seconds = node.number(key, lowest, kYearSeconds).value_or(seconds);
  };
  read_seconds("idle_exit_seconds", 1, config.idle_exit_seconds);
  read_seconds("drain_seconds", 0, config.drain_seconds);
  read_seconds("worker_timeout_seconds", 1, config.pools.worker.timeout_seconds);
}

void read_models(const ConfigTable& file, Config& config) {
  const ConfigTable table = file.table("models", {"add_from"});
  for (const std::string& folder : table.texts("add_from")) {
    if (folder.empty()) table.reject("add_from", "add_from has an empty path");
    config.models.add_from.push_back(table.beside_file(folder));
  }
  config.models.in_config = {config.jobs.default_model};
  for (const PoolOptions& pool : config.pools.pools) config.models.in_config.insert(pool.model);
}

void read_iotdb(const ConfigTable& file, Config& config) {
  const ConfigTable table =
      file.table("iotdb", {"listen", "seed_config_node", "cluster_name", "compact",
                           "timeout_seconds", "system_dir", "models_dir", "user"});
  if (!file.has("iotdb")) return;
  const auto read_host_and_port = [&](std::string_view key) {
    std::optional<Address> address = table.parsed(key, Address::parse);
    if (address && (address->is_unix() || address->uses_tls))
      table.reject(key, formatted("write {} as host:port", key));
    return address;
  };
  iotdb::Options& options = config.iotdb.emplace();
  options.listen = read_host_and_port("listen").value_or(options.listen);
  if (options.listen == config.listen || options.listen == config.metrics_listen)
    table.reject("listen", "listen under [iotdb] must differ from the addresses under [node]");
  options.seed_config_node = read_host_and_port("seed_config_node");
  options.cluster_name = table.text("cluster_name").value_or(options.cluster_name);
  options.compact = table.boolean("compact").value_or(options.compact);
  options.timeout_seconds =
      table.number("timeout_seconds", 0.1, kYearSeconds).value_or(options.timeout_seconds);
  options.system_dir = table.path("system_dir");
  if (options.system_dir.empty()) options.system_dir = in_ainode_home("iotdb");
  options.models_dir = table.path("models_dir");
  options.user = table.text("user").value_or("");
}

void read_limits(const ConfigTable& file, const Machine& machine, Limits& limits) {
  const ConfigTable table =
      file.table("limits", {"max_frame_size", "max_points", "max_covariates", "max_horizon",
                            "max_windows", "max_jobs", "max_connections", "max_queued_memory"});
  const auto read_count = [&](std::string_view key, int64_t lowest, int64_t highest,
                              int64_t& count) {
    count = table.integer(key, lowest, highest).value_or(count);
  };
  read_count("max_points", kFewestValues, kMostSlots, limits.max_points);
  read_count("max_covariates", 0, 10'000, limits.max_covariates);
  // Even with all quantiles, a window of that many steps fits a frame.
  read_count("max_horizon", 1, 30'000, limits.max_horizon);
  read_count("max_windows", 1, 80'000, limits.max_windows);
  read_count("max_jobs", 1, 1'000'000, limits.max_jobs);
  read_count("max_connections", 1, 100'000, limits.max_connections);
  const int64_t most_frame_bytes = limits.max_frame_bytes;
  limits.max_frame_bytes =
      table.bytes("max_frame_size", most_frame_bytes).value_or(most_frame_bytes);
  if (limits.max_frame_bytes < 64 * kKiB || limits.max_frame_bytes > most_frame_bytes) {
    table.reject("max_frame_size", formatted("max_frame_size must be from 64KiB to {}",
                                             format_bytes(most_frame_bytes)));
  }
  limits.max_queued_bytes =
      table.bytes("max_queued_memory", machine.memory_bytes).value_or(limits.max_queued_bytes);
}

ConfigTable parse_file(std::string_view text, const std::string& source) {
  return ConfigTable::parse(
      text, source,
      {"node", "device", "pool", "models", "limits", "auth", "tls", "iotdb", "cluster"});
}

// The CUDA worker loads PyPI's torch from the folder `cuda` of the installation, or else from
// beside the installation, where pip puts it. There it may be the user's own, of another release.
std::string find_cuda_remedy() {
  const auto has = [](std::string_view file) {
    return std::filesystem::exists(installed_file(file));
  };
  if (!has(kCudaWorker))
    return "in a checkout, run bin/install, bin/wheel or bin/ainode with AINODE_CUDA=1 (7 GB)";
  if (has("cuda/torch/lib/libtorch_cuda.so") ||
      (has("../torch/lib/libtorch_cuda.so") &&
       has("../torch-" AINODE_CUDA_TORCH_VERSION ".dist-info")))
    return "";
  std::string remedy = formatted("run {} (7 GB)", installed_file("bin/install-cuda"));
  const bool is_wheel = has("__init__.py");
  if (!is_wheel || has("../torch")) return remedy;
  return "install ainode-forecast with its extra [cuda], or " + remedy;
}

// Empty if none is named and the user has none.
std::string config_file(const std::optional<std::string>& path) {
  if (path) return *path;
  const std::string own = in_ainode_home("ainode.toml");
  return std::filesystem::exists(own) ? own : "";
}

}  // namespace

Config parse_config(std::string_view text, const std::string& source, const Machine& machine) {
  const ConfigTable file = parse_file(text, source);
  Config config{.source = source};
  config.pools.worker.program = installed_file("libexec/ainode-worker");
  config.pools.worker.classical_program = installed_file("libexec/ainode-worker-classical");
  config.pools.worker.cuda_program = installed_file(kCudaWorker);
  config.auth = read_auth(file);
  read_node(file, machine, config);
  read_tls(file, config);
  read_limits(file, machine, config.jobs.limits);
  read_devices_and_pools(file, machine, config.pools);
  config.jobs.pools_per_model = std::max<int64_t>(count_parts(config.pools.devices), 1);
  read_models(file, config);
  read_iotdb(file, config);
  read_cluster(file, config);
  return config;
}

Config load_config(const std::optional<std::string>& path) {
  const auto gpus = [] {
    static const std::vector<Gpu> found = visible_gpus();
    return found;
  };
  const Machine machine{.memory_bytes = machine_memory_bytes(),
                        .cores = allowed_cores(),
                        .gpus = gpus,
                        .catalogue = Catalogue::own(),
                        .cuda_remedy = find_cuda_remedy(),
                        .topology = Topology::read(allowed_cores()),
                        .quota_cores = ControlGroupLimits::read().cores};
  const std::string source = config_file(path);
  if (!path && source.empty()) return parse_config("", "", machine);
  return (source.ends_with(".properties") ? parse_iotdb_properties : parse_config)(
      read_file(source), source, machine);
}

std::optional<cluster::Options> load_cluster_options(const std::optional<std::string>& path) {
  const std::string source = config_file(path);
  if ((!path && source.empty()) || source.ends_with(".properties")) return std::nullopt;
  return read_cluster_options(parse_file(read_file(source), source));
}

}  // namespace ainode
