#include "ainode/forecasting/calendar/date_digits.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "ainode/forecasting/calendar/month_day.h"
#include "ainode/forecasting/calendar/spacing.h"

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
    {"yymmdd, with years that count from 1900", 10'000, kDayUs, 69, 168, 1900},
    {"yyyymmddhh", 1'000'000, kHourUs},
    {"yyyymmddhhmm", 100'000'000, kMinuteUs},
    {"yyyymmddhhmmss", 10'000'000'000, kSecondUs},
}};
static_assert(kForms.size() == static_cast<size_t>(DateDigits::kSecond) + 1);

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

// For the forms that have no time of day.
int64_t digits_of_date(int64_t time, DateDigits digits) {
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

// From the lowest to the highest of the numbers' last two digits.
int64_t spread_of_last_pair(std::span<const int64_t> numbers) {
  const auto [low, high] = std::ranges::minmax(
      numbers | std::views::transform([](int64_t number) { return number % 100; }));
  return high - low;
}

// Whether the four digits above `factor` are two numbers from 1 up to these limits.
bool all_have_pairs(std::span<const int64_t> numbers, int64_t factor, int64_t most_first,
                    int64_t most_second) {
  return std::ranges::all_of(numbers, [&](int64_t number) {
    const int64_t first = number / factor / 100 % 100;
    const int64_t second = number / factor % 100;
    return first >= 1 && first <= most_first && second >= 1 && second <= most_second;
  });
}

// Whether they go past a multiple of `run` with a jump, as dates do and a plain counter does not.
bool roll_over(std::span<const int64_t> numbers, int64_t run) {
  return numbers.front() / run != numbers.back() / run &&
         !are_evenly_spaced(numbers, numbers[1] - numbers[0]);
}

// As 31012025 and 13125 do.
bool all_end_in_years(std::span<const int64_t> numbers) {
  const int64_t factor = numbers.back() >= 1'000'000 ? 10'000 : 100;
  if (numbers.back() >= 10'000 * factor ||
      (!all_have_pairs(numbers, factor, 31, 12) && !all_have_pairs(numbers, factor, 12, 31)))
    return false;
  // Any two digits are a short year, but a counter goes through all of them.
  if (factor == 100) {
    return numbers.front() / 10'000 != numbers.back() / 10'000 ||
           (roll_over(numbers, 100) && spread_of_last_pair(numbers) < 40);
  }
  return numbers.front() / factor != numbers.back() / factor &&
         std::ranges::all_of(numbers, [&](int64_t number) {
           return number % factor >= 1900 && number % factor <= 2100;
         });
}

// Most ddmmyy are valid as yymmdd too, but their last digits do not go through a month's days.
bool may_have_year_last(std::span<const int64_t> numbers) {
  const int64_t years = numbers.back() / 10'000 - numbers.front() / 10'000;
  return all_end_in_years(numbers) && spread_of_last_pair(numbers) <= std::max<int64_t>(years, 26);
}

}  // namespace

int64_t resolution_of(DateDigits digits) { return form_of(digits).resolution_us; }

int64_t time_of_digits(int64_t number, DateDigits digits) {
  if (const int64_t base = form_of(digits).base_year * 10'000; base > 0)
    return midnight_of_digits(std::min(number, base) + base, DateDigits::kDay);
  int64_t time_of_day = 0;
  for (; digits >= DateDigits::kHour; digits = coarser_than(digits), number /= 100) {
    time_of_day = std::min(time_of_day + number % 100 * resolution_of(digits),
                           resolution_of(coarser_than(digits)));
  }
  return midnight_of_digits(number, digits) + time_of_day;
}

int64_t digits_of_time(int64_t time, DateDigits digits) {
  int64_t time_of_day = 0;
  int64_t factor = 1;
  for (; digits >= DateDigits::kHour; digits = coarser_than(digits), factor *= 100)
    time_of_day +=
        factor * (floor_mod(time, resolution_of(coarser_than(digits))) / resolution_of(digits));
  return digits_of_date(time, digits) * factor + time_of_day;
}

bool all_spell_dates(std::span<const int64_t> numbers, DateDigits digits) {
  const Form& form = form_of(digits);
  const auto is_valid = [&](int64_t number) {
    return digits_of_time(time_of_digits(number, digits), digits) == number;
  };
  return numbers.front() / form.year_factor >= form.first_year &&
         numbers.back() / form.year_factor <= form.last_year &&
         std::ranges::all_of(numbers, is_valid) &&
         (form.base_year == 0 || !may_have_year_last(numbers));
}

DateDigits find_date_digits(std::span<const int64_t> numbers, DateDigits first) {
  for (auto i = static_cast<size_t>(first); i < kForms.size(); ++i) {
    if (all_spell_dates(numbers, static_cast<DateDigits>(i))) return static_cast<DateDigits>(i);
  }
  return DateDigits::kNone;
}

bool look_like_a_counter(std::span<const int64_t> numbers, DateDigits digits) {
  if (digits == DateDigits::kDayOfYear) return !roll_over(numbers, 1000);
  return form_of(digits).base_year > 0 && !roll_over(numbers, 100);
}

bool look_like_dates_out_of_order(std::span<const int64_t> numbers) {
  const bool reach_year_00 = numbers.front() < 10'000 || numbers.back() >= 690'000;
  return all_end_in_years(numbers) ||
         (reach_year_00 && numbers.size() > 31 && numbers.back() < 1'000'000 &&
          roll_over(numbers, 10'000) && all_have_pairs(numbers, 1, 12, 31));
}

std::string_view name_of(DateDigits digits) { return form_of(digits).name; }

}  // namespace ainode
