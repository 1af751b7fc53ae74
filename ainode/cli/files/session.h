#pragma once

#include <span>

#include "ainode/cli/charts/chart.h"
#include "ainode/cli/files/input_table.h"
#include "ainode/cli/files/output_file.h"

// The steps that the file commands share.
namespace ainode {

inline constexpr int kMostTableRows = 30;
inline constexpr int kMostTerminalCharts = 3;
inline constexpr int kMostPanels = 12;

// Sets the database up for a command: its spill folder and, on a terminal, a progress bar. Then
// loads the command's file.
InputTable begin_session(const Database& database, const FileOptions& options);

// Tells the user how many series have each failed status and each kind of message, with an example.
// `results` has a row for each series, and each line starts with `prefix`.
void report_statuses(const Database& database, std::string_view results, const InputTable& input,
                     std::string_view prefix = "");

// Whether the result is shown for people. Otherwise standard output takes data, or nothing.
bool shows_on_terminal(const FileOptions& options);

// SQL for PARTITION BY or GROUP BY, which tells the series of `results` apart.
std::string series_of(const Database& database, const InputTable& input, std::string_view results);

// Such as "80% band".
std::string band_name(const FileOptions& options);

// The first few, as wide as the terminal.
void print_charts(std::span<const Chart> charts);

// Writes the table `result` to --output or to a pipe. Call it last, and say whether the result
// `has_numbers`, so that a failed run leaves an earlier run's file as it was.
void write_result(const Database& database, const InputTable& input, const FileOptions& options,
                  const OutputFile& output, bool has_numbers);

}  // namespace ainode
