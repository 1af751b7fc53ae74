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
void stop();
void status(bool wants_json);
void job_list(bool wants_json);
void job_cancel(const std::string& job_id);
// Replaces this process with the DuckDB shell.
void sql(const std::vector<std::string>& arguments);
// Replaces it with the program behind `forecast` and `evaluate`; the first argument says which.
void run_file_command(std::vector<std::string> arguments);
void extension_path();
void config_check(const std::optional<std::string>& config_path);

}  // namespace ainode
