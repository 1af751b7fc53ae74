#pragma once

#include "ainode/common/model_info/model_spec.h"

// Helpers for writing ModelSpec::tensors.
namespace ainode {

inline void add_with_bias(std::vector<TensorShape>& tensors, const std::string& module,
                          const std::vector<int64_t>& dimensions,
                          std::optional<Split> split = std::nullopt) {
  tensors.push_back({module + ".weight", dimensions, split});
  const bool splits_outputs = split && split->dimension == 0;
  tensors.push_back(
      {module + ".bias", {dimensions.front()}, splits_outputs ? split : std::nullopt});
}

// Adds the tensors that a ResidualBlock reads, which takes the same `inner`.
inline void add_residual_block(std::vector<TensorShape>& tensors, const std::string& module,
                               int64_t inputs, int64_t hidden, int64_t outputs,
                               bool with_biases = true, const std::string& inner = "") {
  const auto add = [&](const std::string& layer, int64_t rows, int64_t columns) {
    add_with_bias(tensors, module + layer, {rows, columns});
    if (!with_biases) tensors.pop_back();
  };
  add(inner + ".hidden_layer", hidden, inputs);
  add(inner + ".output_layer", outputs, hidden);
  add(".residual_layer", outputs, inputs);
}

}  // namespace ainode
