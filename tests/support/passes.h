#pragma once

#include <span>

#include "ainode/common/model_info/profile.h"
#include "ainode/worker/engine.h"

// For tests that run a model in their own process.
namespace ainode::test {

inline constexpr int64_t kAmpleBytes = int64_t{8} << 30;

// Its values differ by `seed`, and have a deviation of about 5.
Request sawtooth(const RequestShape& shape, int64_t seed = 0);

// `joining` of them join before each pass, and each leaves when it is finished.
std::vector<Prediction> predict(const Model& model, std::span<const Request> requests,
                                size_t joining);

// Runs seeded batches of mixed shapes, new and continuing, that no warm-up uses. Returns the
// predicted peak of each, states included, over the measured one.
std::vector<double> prediction_ratios(const ModelSpec& spec, Engine& engine, DeviceMemory& memory,
                                      const BatchCost& cost, int trials);

// Checks that a pass which yields to other batches gives the answer of one that does not.
void expect_yielding_to_be_harmless(Engine& engine, DeviceMemory& memory, const Request& large);

}  // namespace ainode::test
