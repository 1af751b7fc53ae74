#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "ainode/common/model_info/profile.h"
#include "ainode/worker/engine.h"

namespace ainode {

// What a warm-up finds: the memory that a batch takes, and the speed of a full batch.
struct WarmUp {
  BatchCost batch;
  double tokens_per_second = 0;
};

// Runs batches of made-up requests, growing until `limit_bytes` or the time stops them, and
// measures their memory and speed. Nothing if not even the smallest batch fits. The limit is asked
// for before each batch, since running pages libraries in. `paused_seconds` is how long the engine
// has waited for the device so far, which is not counted as a batch's time.
std::optional<WarmUp> warm_up(
    const ModelSpec& spec, Engine& engine, const std::function<int64_t()>& limit_bytes,
    const std::function<double()>& paused_seconds = [] { return 0.0; });

}  // namespace ainode
