#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ainode/forecasting/calendar/times.h"

namespace ainode {

// About a thousand years, so that a usable time plus a few steps cannot overflow.
inline constexpr int64_t kLongestStepTicks = int64_t{1} << 55;
inline constexpr int64_t kLongestStepMonths = 12'000;

// The step between a series' slots.
struct Frequency {
  // A tick is a microsecond, or 1 in integer time. Business days are Monday to Friday.
  enum class Unit : uint8_t { kTicks, kMonths, kBusinessDays };
  int64_t count = 1;
  Unit unit = Unit::kTicks;

  bool operator==(const Frequency&) const = default;
  bool is_in_range() const {
    return count >= 1 && count <= (unit == Unit::kTicks ? kLongestStepTicks : kLongestStepMonths);
  }
  // Whole days and longer follow the wall clock; shorter steps are elapsed time.
  bool follows_calendar() const { return unit != Unit::kTicks || count % kDayUs == 0; }
};

// Reads "15 minutes", "monthly", "business day", "PT15M" or "00:15:00", and for integer time "5".
// Throws an Error for other text, and for a step that times of this type cannot take.
Frequency parse_frequency(std::string_view text, TimeType type);

// In the largest unit that divides it, and in a form that parse_frequency reads.
std::string format_frequency(const Frequency& frequency, TimeType type);

// How many steps make the cycle that such series most often have; 1 if there is none.
int64_t default_season(const Frequency& frequency, TimeType type);

}  // namespace ainode
