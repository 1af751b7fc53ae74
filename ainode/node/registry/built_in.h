#pragma once

#include <string_view>
#include <vector>

#include "ainode/node/registry/entry.h"

namespace ainode {

inline constexpr std::string_view kNaive = "naive";
inline constexpr std::string_view kSeasonalNaive = "seasonal-naive";

// The models that every node offers: the families' published ones, the classical methods and the
// baselines.
const std::vector<CatalogueEntry>& built_in_models();
// Null if there is none.
const CatalogueEntry* find_built_in(std::string_view id);
// `id` must be that of a built-in model.
const CatalogueEntry& built_in_model(std::string_view id);

}  // namespace ainode
