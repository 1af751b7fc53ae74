#pragma once

#include "ainode/cli/files/input_table.h"

// What both commands do around their call.
namespace ainode {

// Sets the database up for a command: its spill folder and, on a terminal, a progress bar.
void prepare_session(const Database& database);

// Notes each status and each kind of note in `results`, which has a row for each series, with an
// example.
void report_statuses(const Database& database, std::string_view results, const InputTable& input);

// Whether the result is shown for people. Otherwise standard output takes data, or nothing.
bool shows_on_terminal(const FileOptions& options);

}  // namespace ainode
