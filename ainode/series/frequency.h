#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ainode/series/times.h"

namespace ainode {

// The step between a series' slots.
struct Frequency {
  // A tick is a microsecond, or 1 in integer time.
  enum class Unit : uint8_t { kTicks, kMonths };
  int64_t count = 1;
  Unit unit = Unit::kTicks;

  bool operator==(const Frequency&) const = default;
};

// Reads "15 minutes", "month" or "PT15M", and for integer time "5". Throws an Error for other text,
// and for a step that times of this type cannot take.
Frequency parse_frequency(std::string_view text, TimeType type);

// In the largest unit that divides it, and in a form that parse_frequency reads.
std::string format_frequency(const Frequency& frequency, TimeType type);

}  // namespace ainode
