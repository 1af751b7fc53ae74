#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ainode/common/base/precision.h"
#include "ainode/common/model_info/config_json.h"
#include "ainode/common/model_info/model_spec.h"

namespace ainode {

// A checkpoint on the Hugging Face hub that every node offers as a built-in model.
struct PublishedModel {
  struct File {
    int64_t size_bytes = 0;
    std::string_view sha256;
  };

  // What users write as `model`.
  std::string_view id;
  std::string_view repository;
  // A commit. With "main" and no digests, the model is listed as unchecked, and its first download
  // pins the revision and replaces the licence, the context limit and the size with the real ones.
  std::string_view revision;
  // Empty unless it has been read on the model card.
  std::string_view licence;
  // That of its spec, so that it can be listed before it is downloaded.
  int64_t context_limit = 0;
  // config.json and model.safetensors. Without a digest, give the size that the weights have as
  // float32, since the budget of a pool in the config is worked out from it.
  File config;
  File weights;
};

// A checkpoint of which only the size is known, and not the revision, the digests or the licence.
PublishedModel unpinned_model(std::string_view id, std::string_view repository,
                              int64_t context_limit, int64_t parameters);

// One neural architecture, such as Chronos-Bolt: all that holds for any checkpoint of it.
struct ModelFamily {
  // As `ainode model list` shows it, and as the catalogue stores it.
  std::string_view name;
  // As under "architectures" in config.json.
  std::string_view architecture;
  // For a family whose package writes no "architectures": a key that only its configs have.
  std::string_view telling_key;
  // If the family is published with Python code, how the names of that code's classes begin. A
  // config that names any other class is refused.
  std::string_view python_class_prefix;
  // The architecture of a port which saves the same model in a layout of its own, if there is one.
  std::string_view ported_architecture;
  // Checks a config.json. The spec then gets `name`, `output` and `takes_covariates` from here.
  std::shared_ptr<ModelSpec> (*parse)(const ConfigJson& config) = nullptr;
  Output output = Output::kQuantiles;
  bool takes_covariates = false;
  // The precisions that a pool may have, which are also those that `ainode model check` compares. A
  // checked family lists those in which its published weights keep their accuracy, as bench/run
  // measures. An unchecked one may list all that it can run in, and leaves measuring to the user.
  std::vector<Precision> precisions = {Precision::kFloat32};
  // False until its forecasts have matched its maker's package on published weights, and not just
  // on random ones. Its models are then listed as unchecked.
  bool is_checked = true;
  // The config.json of a small model, less "architectures". Tests give it random weights.
  std::string_view small_config;
  std::vector<PublishedModel> published;
};

// For ModelFamily::parse.
template <typename Spec>
std::shared_ptr<ModelSpec> parse_as(const ConfigJson& config) {
  return std::make_shared<Spec>(config);
}

// Those of family_table.h, in its order.
const std::vector<ModelFamily>& model_families();
// Null for the family of a classical model or a baseline, or one that only a later version has.
const ModelFamily* find_family(std::string_view name);

// Chooses the family from the text of a config.json, and checks its values. `source` names the
// file in errors.
std::shared_ptr<const ModelSpec> parse_model_spec(std::string_view config,
                                                  const std::string& source);
// The same for the config.json in `folder`. It does not look at the weights.
std::shared_ptr<const ModelSpec> read_model_spec(const std::string& folder);
// The same, and checks that the weights have the tensors that the spec lists.
std::shared_ptr<const ModelSpec> read_checked_model_spec(const std::string& folder);

}  // namespace ainode
