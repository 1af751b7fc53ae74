#pragma once

#include <optional>
#include <string>
#include <vector>

// The subcommands. Each prints its result, and throws an Error if it fails.
namespace ainode {

// Runs the node until it is stopped.
void serve(const std::optional<std::string>& config_path);
// Starts the user's own node in the background, unless it is running.
void serve_on_demand();
// Runs a node for the parent process alone, with the config on standard input, and prints its
// address. It stops when the parent ends, and leaves no file behind.
void serve_privately();
void stop();
void status(bool wants_json);
void cluster_nodes(const std::optional<std::string>& config_path, bool wants_json);
void job_list(bool wants_json);
void job_cancel(const std::string& job_id);
void model_list(bool wants_json);
void model_show(const std::string& name, bool wants_json);
void model_add(const std::string& id, const std::string& source, const std::string& base);
void model_pull(const std::string& name);
void model_remove(const std::string& id);
// `device` is empty for any.
void model_load(const std::string& name, const std::string& device);
void model_unload(const std::string& name);
// Replaces this process with the DuckDB shell.
void sql(const std::vector<std::string>& arguments);
// Replaces this process with the program behind `forecast` and `evaluate`; the first argument says
// which.
void run_file_command(std::vector<std::string> arguments);
void extension_path();
void config_check(const std::optional<std::string>& config_path);

}  // namespace ainode
