#include "ainode/forecasting/calendar/date_digits.h"

#include <algorithm>
#include <array>

#include "ainode/forecasting/calendar/month_day.h"

namespace ainode {
namespace {

struct Form {
  std::string_view name;
  // What the year is multiplied by.
  int64_t year_factor = 100;
  int64_t resolution_us = kDayUs;
  // The years that it may have, as they are written, and the year that those count from.
  int64_t first_year = 1900;
  int64_t last_year = 2100;
  int64_t base_year = 0;
};

// In the order of DateDigits.
constexpr std::array<Form, 12> kForms = {{
    {"integers"},
    {"yyyymm"},
    {"yyyyww"},
    {"yyyyww with weeks from Sunday, as a week 53 shows"},
    {"yyyyww with weeks from 1 January, as a week 53 shows"},
    {"yyyymmdd", 10'000},
    {"yyyyddd", 1'000},
    {"yymmdd", 10'000, kDayUs, 1, 68, 2000},
    {"yymmdd with years from 1900", 10'000, kDayUs, 69, 168, 1900},
    {"yyyymmddhh", 1'000'000, kHourUs},
    {"yyyymmddhhmm", 100'000'000, kMinuteUs},
    {"yyyymmddhhmmss", 10'000'000'000, kSecondUs},
}};

const Form& form_of(DateDigits digits) { return kForms.at(static_cast<size_t>(digits)); }

// For a form with a time of day: the one without its last two digits.
DateDigits coarser_than(DateDigits digits) {
  if (digits == DateDigits::kHour) return DateDigits::kDay;
  return digits == DateDigits::kMinute ? DateDigits::kHour : DateDigits::kMinute;
}

// `year` counts from 1970, and the result in days from its start.
int64_t start_of_week_one(int64_t year, DateDigits digits) {
  if (digits == DateDigits::kYearWeek) return first_day_of(12 * year);
  const Weekdays first_weekday = digits == DateDigits::kIsoWeek ? 0x01 : 0x40;
  return MonthDay{4, first_weekday, true}.in(12 * year);
}

// For the forms that have a whole year and no time of day.
int64_t midnight_of_digits(int64_t number, DateDigits digits) {
  const int64_t factor = form_of(digits).year_factor;
  number = std::clamp(number, 1000 * factor, 9999 * factor);
  const int64_t year = number / factor - 1970;
  const int64_t last_pair = number % 100;
  if (digits == DateDigits::kMonth)
    return first_day_of(12 * year + std::min<int64_t>(last_pair, 13) - 1) * kDayUs;
  if (digits == DateDigits::kDay) {
    const int64_t month = 12 * year + std::min<int64_t>(number / 100 % 100, 13) - 1;
    return std::min(first_day_of(month) + last_pair - 1, first_day_of(month + 1)) * kDayUs;
  }
  if (digits == DateDigits::kDayOfYear) {
    return std::min(first_day_of(12 * year) + number % factor - 1, first_day_of(12 * year + 12)) *
           kDayUs;
  }
  return kDayUs * std::min(start_of_week_one(year, digits) + 7 * (last_pair - 1),
                           start_of_week_one(year + 1, digits));
}

}  // namespace

int64_t resolution_of(DateDigits digits) { return form_of(digits).resolution_us; }

int64_t time_of_digits(int64_t number, DateDigits digits) {
  if (const int64_t base = form_of(digits).base_year * 10'000; base > 0)
    return midnight_of_digits(std::min(number, base) + base, DateDigits::kDay);
  if (digits < DateDigits::kHour) return midnight_of_digits(number, digits);
  const DateDigits coarser = coarser_than(digits);
  return time_of_digits(number / 100, coarser) +
         std::min(number % 100 * resolution_of(digits), resolution_of(coarser));
}

int64_t digits_of_time(int64_t time, DateDigits digits) {
  if (digits >= DateDigits::kHour) {
    const DateDigits coarser = coarser_than(digits);
    return digits_of_time(time, coarser) * 100 +
           floor_mod(time, resolution_of(coarser)) / resolution_of(digits);
  }
  const CivilTime civil = to_civil(time);
  int64_t year = floor_div(civil.month, 12);
  const int64_t month = (1970 + year) * 100 + floor_mod(civil.month, 12) + 1;
  if (digits == DateDigits::kMonth) return month;
  if (const Form& form = form_of(digits); form.year_factor == 10'000)
    return month * 100 + civil.day - form.base_year * form.year_factor;
  const int64_t day = floor_div(time, kDayUs);
  if (digits == DateDigits::kDayOfYear)
    return (1970 + year) * 1000 + day - first_day_of(12 * year) + 1;
  for (++year; start_of_week_one(year, digits) > day;) --year;
  return (1970 + year) * 100 + (day - start_of_week_one(year, digits)) / 7 + 1;
}

bool all_spell_dates(std::span<const int64_t> numbers, DateDigits digits) {
  const Form& form = form_of(digits);
  // Counters of five digits are common, so those need more than a month to pass for dates.
  if (numbers.front() < 100'000 && numbers.size() <= 31) return false;
  return numbers.front() / form.year_factor >= form.first_year &&
         numbers.back() / form.year_factor <= form.last_year &&
         std::ranges::all_of(numbers, [&](int64_t number) {
           return digits_of_time(time_of_digits(number, digits), digits) == number;
         });
}

DateDigits find_date_digits(std::span<const int64_t> numbers, DateDigits first) {
  for (auto i = static_cast<size_t>(first); i < kForms.size(); ++i) {
    if (all_spell_dates(numbers, static_cast<DateDigits>(i))) return static_cast<DateDigits>(i);
  }
  return DateDigits::kNone;
}

bool all_end_in_years(std::span<const int64_t> numbers) {
  const int64_t factor = numbers.back() >= 1'000'000 ? 10'000 : 100;
  // A plain counter passes until it has gone through a whole month or year.
  const int64_t run = factor == 100 ? 10'000 : factor;
  if (numbers.front() / run == numbers.back() / run) return false;
  const auto all_spell = [&](int64_t most_first, int64_t most_second) {
    return std::ranges::all_of(numbers, [&](int64_t number) {
      const int64_t first = number / factor / 100;
      const int64_t second = number / factor % 100;
      const int64_t year = number % factor;
      return first >= 1 && first <= most_first && second >= 1 && second <= most_second &&
             (factor == 100 || (year >= 1900 && year <= 2100));
    });
  };
  return all_spell(31, 12) || all_spell(12, 31);
}

std::string_view name_of(DateDigits digits) { return form_of(digits).name; }

}  // namespace ainode
