#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ainode/forecasting/calendar/times.h"

// Integers that spell a date, such as 202503 or 20250331.
namespace ainode {

// The order counts: months, weeks, days, and then the forms with a time of day.
enum class DateDigits : uint8_t {
  kNone,
  kMonth,
  // Week 1 has 4 January. It starts on a Monday in ISO 8601, and on a Sunday for the CDC.
  kIsoWeek,
  kSundayWeek,
  // Week 1 starts on 1 January, so every year has a short week 53.
  kYearWeek,
  kDay,
  kDayOfYear,
  // The year counts from 2000 and is 1 to 68, or from 1900 and is 69 or more, as in 1250331.
  kDaySince2000,
  kDaySince1900,
  kHour,
  kMinute,
  kSecond,
};

// In microseconds: the hour, minute or second that the form ends with, and otherwise a day.
int64_t resolution_of(DateDigits digits);
// Of the times that the form spells.
inline TimeType time_type_of(DateDigits digits) {
  return digits >= DateDigits::kHour ? TimeType::kTimestamp : TimeType::kDate;
}

// The first moment of the period. A month 13 or a day 0 is the one beside the valid ones, so that
// the integers next to a date keep their order.
int64_t time_of_digits(int64_t number, DateDigits digits);
int64_t digits_of_time(int64_t time, DateDigits digits);

// Whether each is a valid date, from 1900 to 2100 at most. `numbers` ascend and are not empty.
bool all_spell_dates(std::span<const int64_t> numbers, DateDigits digits);
// The first form from `first` on in which they all are, or kNone.
DateDigits find_date_digits(std::span<const int64_t> numbers,
                            DateDigits first = DateDigits::kMonth);

// Whether the form is one that counters often fit, and the numbers never show the end of a month or
// year.
bool look_like_a_counter(std::span<const int64_t> numbers, DateDigits digits);
// Dates with the year last, such as 31012025, or with a short year that goes from 99 to 00.
bool look_like_dates_out_of_order(std::span<const int64_t> numbers);

// For messages, such as "yyyymm".
std::string_view name_of(DateDigits digits);

}  // namespace ainode
