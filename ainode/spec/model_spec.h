#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ainode/spec/request.h"

namespace ainode {

inline constexpr std::string_view kConfigFile = "config.json";
inline constexpr std::string_view kWeightsFile = "model.safetensors";

struct TensorShape {
  std::string name;
  std::vector<int64_t> dimensions;

  // As float32.
  int64_t size_bytes() const;
};

// What the node knows of a model without loading it. Each family derives from this.
struct ModelSpec {
  virtual ~ModelSpec() = default;

  // `shape.context_length` is at most `context_limit`.
  virtual Work work(const RequestShape& shape) const = 0;
  // The tensors that the weights file must hold.
  virtual std::vector<TensorShape> tensors() const = 0;

  int64_t weight_bytes() const;

  std::string family;
  // The quantile levels that it predicts, ascending.
  std::vector<double> levels;
  int64_t context_limit = 0;
  int64_t patch_length = 0;
  // A longer horizon takes several passes.
  int64_t steps_per_pass = 0;
  bool takes_covariates = false;
};

// A model whose files are on this machine and have been checked.
struct LocalModel {
  std::string id;
  std::string folder;
  std::shared_ptr<const ModelSpec> spec;
};

}  // namespace ainode
