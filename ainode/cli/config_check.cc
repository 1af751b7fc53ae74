#include <iomanip>
#include <iostream>
#include <sstream>

#include "ainode/base/machine.h"
#include "ainode/base/paths.h"
#include "ainode/cli/commands.h"
#include "ainode/cli/config.h"

namespace ainode {
namespace {

std::string line(std::string_view key, const std::string& text) {
  std::ostringstream quoted;
  quoted << std::quoted(text);
  return cat(key, " = ", quoted.str(), "\n");
}

std::string line(std::string_view key, double number) { return cat(key, " = ", number, "\n"); }
std::string line(std::string_view key, int64_t number) { return cat(key, " = ", number, "\n"); }

// format_bytes rounds.
std::string exact_size(int64_t bytes) {
  if (bytes % kGiB == 0) return cat(bytes / kGiB, "GiB");
  return bytes % kMiB == 0 ? cat(bytes / kMiB, "MiB") : cat(bytes, "B");
}

}  // namespace

std::string format_config(const Config& config) {
  const Limits& limits = config.jobs.limits;
  std::string text =
      cat("[node]\n", line("listen", config.listen.to_string()),
          line("default_model", config.jobs.default_model),
          line("idle_exit_seconds", config.idle_exit_seconds),
          line("drain_seconds", config.drain_seconds),
          line("worker_timeout_seconds", config.pools.worker.timeout_seconds), "\n[limits]\n",
          line("max_horizon", limits.max_horizon), line("max_jobs", limits.max_jobs),
          line("max_queued_memory", exact_size(limits.max_queued_bytes)));
  for (const DeviceOptions& device : config.pools.devices) {
    text += cat("\n[[device]]\n", line("name", device.name),
                line("memory", exact_size(device.memory_bytes)),
                line("cores", format_cores(device.cores)));
  }
  for (const PoolOptions& pool : config.pools.pools) {
    text += cat("\n[[pool]]\n", line("model", pool.model), line("device", pool.device),
                line("memory", exact_size(pool.memory_bytes)), line("replicas", pool.replicas),
                line("max_running", pool.max_running),
                pool.max_step_tokens ? line("max_step_tokens", *pool.max_step_tokens)
                                     : "# max_step_tokens comes from the warm-up\n",
                line("precision", "float32"));
  }
  return text;
}

void config_check(const std::optional<std::string>& config_path) {
  const Config config = load_config(config_path);
  std::cout << (config.source.empty()
                    ? cat("# There is no ", in_ainode_home("ainode.toml"), ". The defaults:\n\n")
                    : cat("# ", config.source, " is valid. A node that starts now has:\n\n"))
            << format_config(config);
}

}  // namespace ainode
