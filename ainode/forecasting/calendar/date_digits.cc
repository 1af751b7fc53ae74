#include "ainode/forecasting/calendar/date_digits.h"

#include <algorithm>

#include "ainode/forecasting/calendar/month_day.h"

namespace ainode {
namespace {

// What the year is multiplied by.
int64_t year_factor(DateDigits digits) {
  if (digits == DateDigits::kHour) return 1'000'000;
  return digits == DateDigits::kDay ? 10'000 : 100;
}

// `year` counts from 1970, and the result in days from its start.
int64_t start_of_week_one(int64_t year, DateDigits digits) {
  if (digits == DateDigits::kYearWeek) return first_day_of(12 * year);
  const Weekdays first_weekday = digits == DateDigits::kIsoWeek ? 0x01 : 0x40;
  return MonthDay{4, first_weekday, true}.in(12 * year);
}

// For all forms but hours.
int64_t midnight_of_digits(int64_t number, DateDigits digits) {
  const int64_t factor = year_factor(digits);
  number = std::clamp(number, 1000 * factor, 9999 * factor);
  const int64_t year = number / factor - 1970;
  const int64_t last_pair = number % 100;
  if (digits == DateDigits::kMonth)
    return first_day_of(12 * year + std::min<int64_t>(last_pair, 13) - 1) * kDayUs;
  if (digits == DateDigits::kDay) {
    const int64_t month = 12 * year + std::min<int64_t>(number / 100 % 100, 13) - 1;
    return std::min(first_day_of(month) + last_pair - 1, first_day_of(month + 1)) * kDayUs;
  }
  return kDayUs * std::min(start_of_week_one(year, digits) + 7 * (last_pair - 1),
                           start_of_week_one(year + 1, digits));
}

}  // namespace

int64_t time_of_digits(int64_t number, DateDigits digits) {
  if (digits != DateDigits::kHour) return midnight_of_digits(number, digits);
  return midnight_of_digits(number / 100, DateDigits::kDay) +
         std::min<int64_t>(number % 100, 24) * kHourUs;
}

int64_t digits_of_time(int64_t time, DateDigits digits) {
  const CivilTime civil = to_civil(time);
  int64_t year = floor_div(civil.month, 12);
  const int64_t month = (1970 + year) * 100 + floor_mod(civil.month, 12) + 1;
  if (digits == DateDigits::kMonth) return month;
  if (digits == DateDigits::kDay) return month * 100 + civil.day;
  if (digits == DateDigits::kHour)
    return (month * 100 + civil.day) * 100 + civil.time_of_day_us / kHourUs;
  const int64_t day = floor_div(time, kDayUs);
  for (++year; start_of_week_one(year, digits) > day;) --year;
  return (1970 + year) * 100 + (day - start_of_week_one(year, digits)) / 7 + 1;
}

bool all_spell_dates(std::span<const int64_t> numbers, DateDigits digits) {
  const int64_t factor = year_factor(digits);
  return numbers.front() >= 1900 * factor && numbers.back() < 2101 * factor &&
         std::ranges::all_of(
             numbers,
             [&](int64_t number) {
               return digits_of_time(time_of_digits(number, digits), digits) == number;
             });
}

DateDigits find_date_digits(std::span<const int64_t> numbers, DateDigits first) {
  using enum DateDigits;
  for (const DateDigits digits : {kMonth, kIsoWeek, kSundayWeek, kYearWeek, kDay, kHour}) {
    if (digits >= first && all_spell_dates(numbers, digits)) return digits;
  }
  return kNone;
}

std::string_view name_of(DateDigits digits) {
  if (digits == DateDigits::kHour) return "yyyymmddhh";
  if (digits == DateDigits::kDay) return "yyyymmdd";
  if (digits == DateDigits::kSundayWeek) return "yyyyww with weeks from Sunday, as a week 53 shows";
  if (digits == DateDigits::kYearWeek)
    return "yyyyww with weeks from 1 January, as a week 53 shows";
  return digits == DateDigits::kMonth ? "yyyymm" : "yyyyww";
}

}  // namespace ainode
