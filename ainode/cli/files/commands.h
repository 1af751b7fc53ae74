#pragma once

#include "ainode/cli/files/options.h"

// `ainode forecast` and `ainode evaluate`. Each prints its result, and throws an Error if it fails
// or no series succeeds.
namespace ainode {

void forecast_file(const FileOptions& options);
void evaluate_file(const FileOptions& options);

}  // namespace ainode
