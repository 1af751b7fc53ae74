#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ainode/base/address.h"
#include "ainode/jobs/jobs.h"
#include "ainode/pool/options.h"

namespace ainode {

// The settings in force. conf/ainode.toml explains them.
struct Config {
  // The file that they came from; empty for none.
  std::string source;
  Address listen{.host = "127.0.0.1", .port = 10811};
  double idle_exit_seconds = 600;
  double drain_seconds = 30;
  JobsOptions jobs;
  PoolsOptions pools;
};

// What shares and defaults are worked out from.
struct Machine {
  int64_t memory_bytes = 0;
  std::vector<int> cores;
};

// Throws an Error that gives `source`, the line, and what is wrong there.
Config parse_config(std::string_view text, const std::string& source, const Machine& machine);

// Reads `path`; without one, $AINODE_HOME/ainode.toml if it exists.
Config load_config(const std::optional<std::string>& path);

// As TOML that parse_config reads back to the same settings.
std::string format_config(const Config& config);

}  // namespace ainode
