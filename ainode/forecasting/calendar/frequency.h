#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ainode/forecasting/calendar/date_digits.h"
#include "ainode/forecasting/calendar/opening_hours.h"
#include "ainode/forecasting/calendar/times.h"

namespace ainode {

// About a thousand years, so that a usable time plus a few steps cannot overflow.
inline constexpr int64_t kLongestStepTicks = int64_t{1} << 55;
inline constexpr int64_t kLongestStepMonths = 12'000;
// The mean of the Gregorian calendar.
inline constexpr int64_t kMonthUs = 2'629'746 * kSecondUs;

// The pattern of a series' slots: all that `freq` says. Where the pattern lies is an Anchor's job.
struct Frequency {
  enum class Unit : uint8_t {
    // Microseconds, or 1 in integer time.
    kTicks,
    kMonths,
    // The open steps of `hours`.
    kOpenSteps,
    // The days of the month that `parts` lists.
    kMonthParts,
    // Twelve a year. `parts` has the weeks of a quarter's three, and a 53rd week joins the last.
    kRetailPeriods,
    // `count` days, starting afresh on each 1 January.
    kYearParts,
  };
  static Frequency business_days(int64_t count = 1);
  // 4-4-5, 4-5-4 and 5-4-4 weeks.
  static std::vector<Frequency> retail_calendars();

  int64_t count = 1;
  Unit unit = Unit::kTicks;
  OpeningHours hours;
  std::vector<int> parts;
  Months open_months = kEveryMonth;
  // How integer times spell dates. The other fields are then about those dates.
  DateDigits digits = DateDigits::kNone;

  bool operator==(const Frequency&) const = default;
  bool is_in_range() const {
    return count >= 1 && count <= (unit == Unit::kTicks ? kLongestStepTicks : kLongestStepMonths);
  }
  // How long a step lasts without the closed times after it; the mean where that varies.
  int64_t step_ticks() const;
  // Whether its steps are whole days or longer.
  bool follows_calendar() const;
  // For integer times: whether it is about the dates that they spell.
  bool has_dates() const { return digits != DateDigits::kNone; }
};

// Reads "15 minutes", "monthly", "business day", "PT15M", "00:15:00", all that format_frequency
// writes, and for integer time "5". A step with a unit makes integers dates; its `digits` are then
// a placeholder, since each series has its own. Throws an Error for other text, and for a step that
// times of this type cannot take.
Frequency parse_frequency(std::string_view text, TimeType type);

// Reads only a length, such as "6 hours", "1 month" or "2 business days".
std::optional<Frequency> parse_duration(std::string_view text);

// In the largest unit that divides it.
std::string format_frequency(const Frequency& frequency, TimeType type);

// How many steps make the cycle that such series most often have; 1 if there is none.
int64_t default_season(const Frequency& frequency, TimeType type);

}  // namespace ainode
