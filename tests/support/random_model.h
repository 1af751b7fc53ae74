#pragma once

#include <nlohmann/json.hpp>

#include "ainode/common/model_info/model_spec.h"
#include "tests/support/files.h"

namespace ainode::test {

// The config.json of a small model. `name` is a family's, or a part of it with no dashes, as
// "bolt".
nlohmann::json small_config(const std::string& name);
// For the tests that every family must pass.
std::vector<std::string> family_names();

struct Saving {
  // F32, F16 or BF16.
  std::string type = "F32";
  int shards = 1;
  uint64_t seed = 0;
};

// The bytes of one file with those tensors, whose values follow from their names and the seed.
std::string random_safetensors(const std::vector<TensorShape>& tensors, const Saving& saving = {});

// Writes a checkpoint with seeded random weights, which tests/worker/models/make_seeded_cases.py
// mirrors.
LocalModel write_random_model(const nlohmann::json& config, const TempFolder& folder,
                              const Saving& saving = {});

}  // namespace ainode::test
