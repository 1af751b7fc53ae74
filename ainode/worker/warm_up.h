#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "ainode/spec/profile.h"
#include "ainode/worker/engine.h"

namespace ainode {

struct WarmUp {
  StepCost step;
  double tokens_per_second = 0;
};

// Runs steps of made-up requests, growing until `limit_bytes` or the time stops them, and measures
// their memory and speed. Nothing if not even the smallest step fits. The limit is asked for before
// each step, since running pages libraries in. `paused_seconds` is how long the engine has waited
// for the device so far, which is not counted as a step's time.
std::optional<WarmUp> warm_up(
    const ModelSpec& spec, Engine& engine, const std::function<int64_t()>& limit_bytes,
    const std::function<double()>& paused_seconds = [] { return 0.0; });

}  // namespace ainode
