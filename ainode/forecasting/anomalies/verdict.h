#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ainode/forecasting/series/series.h"

namespace ainode {

enum class Kind : uint8_t { kNone, kSpike, kShift, kNoisy, kStuck, kSilent };
// Empty for kNone.
std::string_view name_of(Kind kind);

// Beyond this a score says nothing more, and after a constant 0 it would be infinite.
inline constexpr double kHighestScore = 100;

// One row of the result: a point, or a step of a silence. NaN is NULL.
struct Verdict {
  int64_t time = 0;
  double actual = NAN;
  double expected = NAN;
  double lower = NAN;
  double upper = NAN;
  // Above 1 or below -1 exactly if `kind` is not kNone.
  double score = NAN;
  Kind kind = Kind::kNone;
  std::optional<int64_t> event_start;
  SeriesStatus status = SeriesStatus::kOk;
  std::string message;
};

}  // namespace ainode
