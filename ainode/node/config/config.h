#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ainode/common/etcd/announcer.h"
#include "ainode/common/net/tls.h"
#include "ainode/common/os/address.h"
#include "ainode/common/os/cpu_isa.h"
#include "ainode/common/os/gpu.h"
#include "ainode/common/os/topology.h"
#include "ainode/node/iotdb/options.h"
#include "ainode/node/jobs/model_admin.h"
#include "ainode/node/pool/options.h"
#include "ainode/node/service/auth.h"

namespace ainode {

// The [tls] section: paths of PEM files.
struct TlsOptions {
  std::string certificate;
  std::string key;
  // Set if the two files are given.
  std::optional<TlsContext> context;
};

// The settings in force. conf/ainode.toml explains them.
struct Config {
  // The file that they came from; empty for none.
  std::string source;
  Address listen{.host = "127.0.0.1", .port = 10811};
  std::optional<Address> metrics_listen;
  // Empty for standard error.
  std::string log_file;
  int64_t max_log_bytes = 8 * kMiB;
  double idle_exit_seconds = 600;
  double drain_seconds = 30;
  AuthOptions auth;
  TlsOptions tls;
  JobTableOptions jobs;
  ModelAdminOptions models;
  DispatcherOptions pools;
  std::optional<iotdb::Options> iotdb;
  std::optional<cluster::Membership> cluster;
};

// The facts about this machine that defaults and shares such as "60%" are worked out from.
struct Machine {
  int64_t memory_bytes = 0;
  std::vector<int> cores;
  // Not called for a config that declares only CPUs, since a driver can take seconds to wake.
  std::function<std::vector<Gpu>()> gpus;
  Catalogue catalogue;
  std::vector<Precision> precisions = precisions_of(cpu_isa());
  // What to do so that the CUDA worker can run. Empty if it can.
  std::string cuda_remedy;
  Topology topology;
  // The control group's CPU quota.
  int64_t quota_cores = INT64_MAX;
};

// Throws an Error that gives `source`, the line, and what is wrong there.
Config parse_config(std::string_view text, const std::string& source, const Machine& machine);

// Reads `path`, which may be IoTDB's own NAME.properties; without one, $AINODE_HOME/ainode.toml if
// it exists.
Config load_config(const std::optional<std::string>& path);
// Reads only the [cluster] section of that file, since the rest need not suit a machine that is
// just a client.
std::optional<cluster::Options> load_cluster_options(const std::optional<std::string>& path);

// As TOML that parse_config reads back to the same settings, but for the secrets, which it hides.
std::string format_config(const Config& config);

}  // namespace ainode
