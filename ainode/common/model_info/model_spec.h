#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ainode/common/model_info/file_guard.h"
#include "ainode/common/model_info/request.h"
#include "ainode/common/model_info/split.h"

namespace ainode {

inline constexpr std::string_view kConfigFile = "config.json";
inline constexpr std::string_view kWeightsFile = "model.safetensors";
// The largest config.json, index of shards, or header of a shard.
inline constexpr int64_t kMostConfigBytes = int64_t{4} << 20;

// The most history that a baseline, or the scale of MASE, reads.
inline constexpr int64_t kBaselineContext = int64_t{1} << 18;

// What a model predicts for each step, and so what the lines of its Prediction are.
enum class Output : uint8_t {
  kQuantiles,  // One for each of the spec's levels. They may cross.
  kPoint,
  kSamples,
  kNormal,  // The centres, then the deviations.
  kCounts,  // A distribution of counts. The node works it out, so it has no Prediction.
};
std::string_view name_of(Output output);

// A tensor that a model needs from its checkpoint.
struct TensorShape {
  std::string name;
  std::vector<int64_t> dimensions;
  // How a split model divides it. If absent, every rank holds the whole tensor.
  std::optional<Split> split;
  // The names that its checkpoint may give it, the latest first. Empty if that is just `name`.
  std::vector<std::string> saved_as;

  std::vector<std::string> saved_names() const {
    return saved_as.empty() ? std::vector{name} : saved_as;
  }
  // As float32.
  int64_t size_bytes() const;
};

// What the node knows of a model without loading it. Each family derives from this.
struct ModelSpec {
  virtual ~ModelSpec() = default;

  // What a request of this shape costs. `shape.context_length` is at most `context_limit`.
  virtual Work work(const RequestShape& shape) const = 0;
  // The tensors that the weights file must hold.
  virtual std::vector<TensorShape> tensors() const = 0;

  // As float32, of the whole model or of one rank.
  int64_t weight_bytes(int64_t rank = 0, int64_t ranks = 1) const;
  // How many devices it can be split across.
  int64_t most_ranks() const;
  // The lines of a Prediction for each target.
  int64_t lines(const RequestShape& shape) const;

  std::string family;
  Output output = Output::kQuantiles;
  // For kQuantiles; ascending.
  std::vector<double> levels;
  int64_t least_context = 1;
  int64_t context_limit = 0;
  int64_t patch_length = 0;
  // A longer horizon takes several passes.
  int64_t steps_per_pass = 0;
  bool takes_covariates = false;
  // True for a classical method, which is fitted to each series and takes a season.
  bool is_fitted = false;
  // The keys of a call's options that it takes, besides the season.
  std::vector<std::string_view> options;
};

// A model whose files are on this machine and have been checked.
struct LocalModel {
  std::string id;
  // Empty for a classical method.
  std::string folder;
  std::shared_ptr<const ModelSpec> spec;
  std::string revision;
  // Null for a classical method.
  std::shared_ptr<const FileGuard> files;
};

}  // namespace ainode
