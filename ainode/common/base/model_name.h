#pragma once

#include <string_view>
#include <vector>

#include "ainode/common/base/text.h"

namespace ainode {

// A model's label is id@revision. Users may also name it by the id alone, or with the first seven
// or more digits of the revision.
inline std::string_view model_id(std::string_view name) { return name.substr(0, name.find('@')); }

// The ids in a job's `model`, which lists several if it averages them.
inline std::vector<std::string_view> model_ids(std::string_view list) {
  std::vector<std::string_view> ids = split(list, ',');
  for (std::string_view& id : ids) id = model_id(id);
  return ids;
}

// Whether `name`, in one of those forms, means the model with that label.
inline bool names_model(std::string_view name, std::string_view label) {
  constexpr size_t kShortestRevision = 7;
  return name == model_id(label) || name == label ||
         (name.size() > model_id(label).size() + kShortestRevision && label.starts_with(name));
}

}  // namespace ainode
