#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// Integers that spell a date, such as 202503 or 20250331.
namespace ainode {

enum class DateDigits : uint8_t {
  kNone,
  kMonth,
  // Week 1 has 4 January. It starts on a Monday in ISO 8601, and on a Sunday for the CDC.
  kIsoWeek,
  kSundayWeek,
  // Week 1 starts on 1 January, so every year has a short week 53.
  kYearWeek,
  kDay,
  kHour,
};

// The first moment of the period. A month 13 or a day 0 is the one beside the valid ones, so that
// the integers next to a date keep their order.
int64_t time_of_digits(int64_t number, DateDigits digits);
int64_t digits_of_time(int64_t time, DateDigits digits);

// Whether each is a valid date between 1900 and 2100. `numbers` ascend and are not empty.
bool all_spell_dates(std::span<const int64_t> numbers, DateDigits digits);
// The first form from `first` on in which they all are, or kNone.
DateDigits find_date_digits(std::span<const int64_t> numbers,
                            DateDigits first = DateDigits::kMonth);

// For messages, such as "yyyymm".
std::string_view name_of(DateDigits digits);

}  // namespace ainode
