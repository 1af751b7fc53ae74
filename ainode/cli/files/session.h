#pragma once

#include "ainode/cli/files/input_table.h"

// The steps that `ainode forecast` and `ainode evaluate` share.
namespace ainode {

// Sets the database up for a command: its spill folder and, on a terminal, a progress bar.
void prepare_session(const Database& database);

// Tells the user how many series have each failed status and each kind of message, with an example.
// `results` has a row for each series, and each line starts with `prefix`.
void report_statuses(const Database& database, std::string_view results, const InputTable& input,
                     std::string_view prefix = "");

// Whether the result is shown for people. Otherwise standard output takes data, or nothing.
bool shows_on_terminal(const FileOptions& options);

}  // namespace ainode
