#pragma once

#include "ainode/cli/files/options.h"

// The commands that work on a file. Each prints its result, and throws an Error if it fails or no
// series succeeds.
namespace ainode {

void forecast_file(const FileOptions& options);
void backtest_file(const FileOptions& options);
void evaluate_file(const FileOptions& options);
void explain_file(const FileOptions& options);
void find_anomalies_in_file(const FileOptions& options);
// With no path it reads the example's sales. It also throws if the model does not pass.
void check_model(const FileOptions& options);

}  // namespace ainode
