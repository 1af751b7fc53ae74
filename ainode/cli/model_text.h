#pragma once

#include <string>
#include <vector>

#include "ainode/cli/json.h"

// What `ainode model list` and `show` print.
namespace ainode {

// A node of an earlier version does not say.
inline bool is_unchecked(const api::ModelInfo& model) {
  return model.__isset.checked && !model.checked;
}

std::string models_as_text(const std::vector<api::ModelInfo>& models);
std::string model_as_text(const api::ModelInfo& model, const std::vector<ListedPool>& pools);
std::string model_as_json(const api::ModelInfo& model, const std::vector<ListedPool>& pools);

}  // namespace ainode
