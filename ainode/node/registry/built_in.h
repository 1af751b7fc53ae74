#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "ainode/node/registry/entry.h"

namespace ainode {

inline constexpr std::string_view kNaive = "naive";
inline constexpr std::string_view kSeasonalNaive = "seasonal-naive";
inline constexpr std::string_view kAuto = "auto";

// The models that `auto` draws on; operations/auto_ensemble.h says what for.
inline constexpr std::string_view kAutoLead = "chronos-2";
inline constexpr std::string_view kAutoSecond = "chronos-bolt-small";
inline constexpr std::string_view kTheta = "theta";
inline constexpr std::string_view kEts = "ets";
inline constexpr std::string_view kImapa = "imapa";
inline constexpr std::array kAutoMembers = {kAutoLead, kAutoSecond,    kEts,
                                            kTheta,    kSeasonalNaive, kImapa};

// The models that every node offers: `auto`, the families' published ones, the classical methods,
// those for intermittent demand and the baselines.
const std::vector<CatalogueEntry>& built_in_models();
// Null if there is none.
const CatalogueEntry* find_built_in(std::string_view id);
// `id` must be that of a built-in model.
const CatalogueEntry& built_in_model(std::string_view id);

// False if the model's family, or the published checkpoint that it is, has never been compared with
// its maker's package on real weights. Pinning a checkpoint on this machine does not change that.
bool is_checked(const CatalogueEntry& entry);

// The models that workers run for `entry`: itself, or none for a baseline, or those of `auto`.
std::vector<CatalogueEntry> pooled_models(const CatalogueEntry& entry);
// Whether the model `user` is `id`, or is `auto` and may use it.
bool uses_model(std::string_view user, std::string_view id);

}  // namespace ainode
