#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ainode/series/grid.h"

namespace ainode {

// A series with fewer is too_short.
inline constexpr int64_t kFewestValues = 3;
// A series that spans more slots is too_large.
inline constexpr int64_t kMostSlots = 100'000'000;

// What becomes of several rows in one slot.
enum class Duplicates : uint8_t { kError, kSum, kCount, kAvg, kMin, kMax, kFirst, kLast };
// What becomes of a slot with no value.
enum class Fill : uint8_t { kMissing, kZero, kLinear, kPrevious, kError };

// The arguments that say how to read a series.
struct SeriesRules {
  Timeline timeline;
  std::optional<Frequency> frequency;
  Align align = Align::kNearest;
  Duplicates duplicates = Duplicates::kError;
  Fill fill = Fill::kMissing;
  std::optional<int64_t> as_of;
  // How far ahead: up to `until` if that is set.
  int64_t horizon = 0;
  std::optional<int64_t> until;
  // The first `known_covariates` of them are known in advance.
  std::vector<std::string> covariate_names;
  size_t known_covariates = 0;
};

}  // namespace ainode
