#include "ainode/node/config/iotdb_properties.h"

#include <algorithm>
#include <filesystem>

#include "ainode/common/os/paths.h"
#include "ainode/node/iotdb/identity.h"
#include "ainode/node/iotdb/properties.h"

namespace ainode {
namespace {

namespace fs = std::filesystem;

class PropertiesFile {
 public:
  PropertiesFile(std::string_view text, const std::string& source)
      : source_(source), properties_(iotdb::parse_properties(text)), home_(find_home(source)) {}

  bool has(const std::string& key) const {
    return properties_.contains(key) && !properties_.at(key).value.empty();
  }
  std::string text(const std::string& key, const std::string& otherwise) const {
    return has(key) ? properties_.at(key).value : otherwise;
  }
  // IoTDB's own AINode starts a relative one at its working folder, which is usually its home.
  std::string path(const std::string& key, const std::string& otherwise) const {
    std::error_code absent;
    const bool is_here = has(key) && fs::is_directory(text(key, ""), absent);
    return is_here ? absolute_path(text(key, "")) : in_home(text(key, otherwise));
  }
  std::string in_home(const std::string& path) const { return absolute_path(home_ / path); }

  [[noreturn]] void reject(const std::string& key, std::string_view expected) const {
    const iotdb::Property& property = properties_.at(key);
    fail_invalid("{}:{}: {} must be {}, but it is '{}'", source_, property.line, key, expected,
                 shorten(property.value, 200));
  }

 private:
  // IoTDB's scripts set the variable to the folder that has conf/.
  static fs::path find_home(const std::string& source) {
    if (const std::optional<std::string> home = environment("IOTDB_AINODE_HOME")) return *home;
    const fs::path folder = fs::path(absolute_path(source)).parent_path();
    return folder.filename() == "conf" ? folder.parent_path() : folder;
  }

  std::string source_;
  std::map<std::string, iotdb::Property> properties_;
  fs::path home_;
};

Address read_listen(const PropertiesFile& file, const Address& otherwise) {
  const int64_t port =
      parse_integer(file.text("ain_rpc_port", formatted("{}", otherwise.port))).value_or(0);
  if (port < 1 || port > UINT16_MAX) file.reject("ain_rpc_port", "a port, from 1 to 65535");
  const std::string host = file.text("ain_rpc_address", otherwise.host);
  if (host.find_first_of("/ ") != std::string::npos || std::ranges::count(host, ':') == 1) {
    file.reject("ain_rpc_address", "a host's name or address, with no port");
  }
  return {.host = host, .port = static_cast<int>(port)};
}

Address read_seed(const PropertiesFile& file) {
  const std::string key = "ain_seed_config_node";
  const std::string text = file.text(key, "127.0.0.1:10710");
  try {
    const Address seed = Address::parse(text);
    if (!seed.is_unix() && !seed.uses_tls && text.find(',') == std::string::npos) return seed;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its remedy is for other addresses.
  }
  file.reject(key, "one host:port");
}

iotdb::Options read_options(const PropertiesFile& file) {
  iotdb::Options options;
  options.listen = read_listen(file, options.listen);
  options.seed_config_node = read_seed(file);
  options.cluster_name = file.text("cluster_name", options.cluster_name);
  const std::string compact = lower_case(file.text("ain_thrift_compression_enabled", "0"));
  options.compact = compact == "1" || compact == "true";
  if (!options.compact && compact != "0" && compact != "false")
    file.reject("ain_thrift_compression_enabled", "0 or 1");
  options.models_dir = file.path("ain_models_dir", "data/ainode/models");
  const std::string usual = file.in_home("data/ainode/system");
  options.system_dir = file.path("ain_system_dir", usual);
  // IoTDB's own AINode looks for its id there, whatever that key says.
  if (!file_size(iotdb::Identity::path_in(options.system_dir)) &&
      file_size(iotdb::Identity::path_in(usual)))
    options.system_dir = usual;
  return options;
}

// Errors name keys such as max_horizon under [limits], which would be passed over here.
void refuse_tables(std::string_view text, const std::string& source) {
  int number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    if (!trim(line).starts_with('[')) continue;
    fail_invalid(
        "{}:{}: {} belongs in a TOML file; take it out, and start from the one that `ainode config "
        "check --config {}` then prints",
        source, number, shorten(trim(line), 40), source);
  }
}

}  // namespace

Config parse_iotdb_properties(std::string_view text, const std::string& source,
                              const Machine& machine) {
  refuse_tables(text, source);
  const PropertiesFile file(text, source);
  Config config = parse_config("", source, machine);
  // The file asks for no second port.
  config.listen = Address::own_node();
  config.iotdb = read_options(file);
  if (file.has("ain_logs_dir")) config.log_file = file.path("ain_logs_dir", "") + "/ainode.log";
  // The cluster's trusted_uri_pattern is no limit, since anyone can call the port directly.
  config.models.add_from = {config.iotdb->models_dir};
  return config;
}

}  // namespace ainode
