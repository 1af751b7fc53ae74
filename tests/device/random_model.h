#pragma once

#include "ainode/spec/model_spec.h"
#include "tests/support/files.h"

namespace ainode::test {

// Writes a small checkpoint with seeded random weights. `family` is chronos2, bolt or timesfm.
LocalModel write_random_model(const std::string& family, const TempFolder& folder);

}  // namespace ainode::test
