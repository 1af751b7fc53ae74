#pragma once

#include <string_view>

namespace ainode {

// A model's label is id@revision. Users may also name it by the id alone, or with the first seven
// or more digits of the revision.
inline std::string_view model_id(std::string_view name) { return name.substr(0, name.find('@')); }

// Whether `name`, in one of those forms, means the model with that label.
inline bool names_model(std::string_view name, std::string_view label) {
  constexpr size_t kShortestRevision = 7;
  return name == model_id(label) || name == label ||
         (name.size() > model_id(label).size() + kShortestRevision && label.starts_with(name));
}

}  // namespace ainode
