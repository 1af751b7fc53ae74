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
// each step, since running pages libraries in.
std::optional<WarmUp> warm_up(const ModelSpec& spec, Engine& engine,
                              const std::function<int64_t()>& limit_bytes);

}  // namespace ainode
