#include "ainode/cli/files/spelled_time.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>
#include <vector>

#include "ainode/cli/files/spelled_number.h"
#include "ainode/common/base/text.h"
#include "ainode/forecasting/calendar/date_digits.h"
#include "ainode/forecasting/calendar/name_ranges.h"

namespace ainode {
namespace {

// All text here is in lower case.

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";

int64_t value_of(std::string_view digits) { return parse_integer(digits).value_or(-1); }

struct DateParts {
  std::vector<std::string_view> numbers;
  // From its name; 0 if it has none.
  int64_t month = 0;
  // 'q' or 'w'.
  char period = 0;
  size_t numbers_before_name = 0;
};

bool add_word(std::string_view word, DateParts& parts) {
  if (const std::optional<Months> month = parse_months(word)) {
    parts.month = std::bit_width(*month);
    parts.numbers_before_name = parts.numbers.size();
  } else if (word == "q" || word == "w") {
    parts.period = word.front();
    parts.numbers_before_name = parts.numbers.size();
  } else {
    return parse_weekdays(word) ||
           std::ranges::count(split("st nd rd th of at t m", ' '), word) > 0;
  }
  return true;
}

std::optional<DateParts> split_date(std::string_view text) {
  DateParts parts;
  while (!text.empty()) {
    if (const std::string_view digits = take_digits(text); !digits.empty()) {
      parts.numbers.push_back(digits);
      continue;
    }
    const std::string_view word = text.substr(0, text.find_first_not_of(kLetters));
    if (!word.empty() && !add_word(word, parts)) return std::nullopt;
    text.remove_prefix(std::max<size_t>(word.size(), 1));
  }
  return parts;
}

// With no day it is the whole month.
std::optional<SpelledTime> midnight_of(std::string_view year_digits, int64_t month,
                                       std::optional<int64_t> day = {}) {
  int64_t year = value_of(year_digits);
  // As POSIX has it.
  if (year_digits.size() == 2) year += year < 69 ? 2000 : 1900;
  // Statistical offices call a year's total its month 13.
  if (month == 13 && !day && year >= 1000 && year <= 9999)
    return SpelledTime{.local_us = from_civil({12 * (year - 1970)}), .period = Period::kYear};
  if (year < 1000 || year > 9999 || month < 1 || month > 12) return std::nullopt;
  const int64_t months = (year - 1970) * 12 + month - 1;
  if (day.value_or(1) < 1 || day > days_in_month(months)) return std::nullopt;
  return SpelledTime{.local_us = from_civil({months, static_cast<int>(day.value_or(1))}),
                     .period = day ? Period::kDay : Period::kMonth};
}

std::optional<SpelledTime> read_period(const DateParts& parts) {
  if (parts.numbers.size() != 2 || parts.numbers_before_name > 1) return std::nullopt;
  const int64_t number = value_of(parts.numbers[parts.numbers_before_name]);
  const std::string_view year = parts.numbers[1 - parts.numbers_before_name];
  if (number < 1 || number > 53) return std::nullopt;
  std::optional<SpelledTime> time = midnight_of(year, parts.period == 'q' ? 3 * number - 2 : 1);
  if (!time || time->period == Period::kYear) return time;
  if (parts.period == 'q')
    return SpelledTime{.local_us = time->local_us, .period = Period::kQuarter};
  const int64_t week = digits_of_time(time->local_us, DateDigits::kMonth) - 1 + number;
  return SpelledTime{time_of_digits(week, DateDigits::kIsoWeek), std::nullopt, Period::kWeek, week};
}

std::optional<SpelledTime> read_with_month_name(const DateParts& parts, DateOrder order) {
  const std::vector<std::string_view>& numbers = parts.numbers;
  // "10-Mar" is a day with no year.
  if (numbers.size() == 1 && numbers[0].size() < 4 && parts.numbers_before_name > 0)
    return std::nullopt;
  if (numbers.size() == 1) return midnight_of(numbers[0], parts.month);
  if (numbers.size() != 2) return std::nullopt;
  const bool year_leads =
      numbers[0].size() == 4 || (order == DateOrder::kYearFirst && numbers[1].size() < 4);
  return midnight_of(numbers[year_leads ? 0 : 1], parts.month,
                     value_of(numbers[year_leads ? 1 : 0]));
}

// 20250331 or 202503.
std::optional<SpelledTime> read_compact(std::string_view digits) {
  if ((digits.size() != 8 && digits.size() != 6) ||
      (!digits.starts_with("19") && !digits.starts_with("20"))) {
    return std::nullopt;
  }
  return midnight_of(digits.substr(0, 4), value_of(digits.substr(4, 2)),
                     digits.size() == 8 ? std::optional(value_of(digits.substr(6))) : std::nullopt);
}

std::optional<SpelledTime> read_date(std::string_view text, DateOrder order) {
  const std::optional<DateParts> parts = split_date(text);
  if (!parts || text.starts_with('-')) return std::nullopt;
  if (parts->period != 0) return read_period(*parts);
  if (parts->month != 0) return read_with_month_name(*parts, order);
  const std::vector<std::string_view>& numbers = parts->numbers;
  if (numbers.size() == 1) return read_compact(numbers[0]);
  // "2025.03" and "1,2025" are numbers.
  if (numbers.size() == 2 && !is_number(text)) {
    const size_t year = numbers[0].size() == 4 ? 0 : 1;
    if (numbers[year].size() == 4) return midnight_of(numbers[year], value_of(numbers[1 - year]));
  }
  if (numbers.size() != 3 || numbers[1].size() > 2 || is_number(text)) return std::nullopt;
  if (numbers[0].size() == 4 || order == DateOrder::kYearFirst) {
    if (numbers[2].size() > 2) return std::nullopt;
    return midnight_of(numbers[0], value_of(numbers[1]), value_of(numbers[2]));
  }
  const size_t day = order == DateOrder::kDayFirst ? 0 : 1;
  return midnight_of(numbers[2], value_of(numbers[1 - day]), value_of(numbers[day]));
}

// Counts from midnight.
std::optional<SpelledTime> read_time_of_day(std::string_view text) {
  int64_t hour = value_of(take_digits(text));
  const int64_t minute = take_prefix(text, {":"}) ? value_of(take_digits(text)) : -1;
  const int64_t second = take_prefix(text, {":"}) ? value_of(take_digits(text)) : 0;
  std::string fraction(take_prefix(text, {".", ","}) ? take_digits(text) : "");
  fraction.resize(6, '0');
  text = trim_cell(text);
  const bool is_pm = take_prefix(text, {"pm", "p.m."});
  if (is_pm || take_prefix(text, {"am", "a.m."})) {
    if (hour < 0 || hour > 12) return std::nullopt;
    hour = hour % 12 + (is_pm ? 12 : 0);
  }
  if (hour < 0 || hour > 24 || minute < 0 || minute > 59 || second < 0 || second > 59)
    return std::nullopt;
  SpelledTime time{hour * kHourUs + minute * kMinuteUs + second * kSecondUs + value_of(fraction)};
  text = trim(text);
  if (take_prefix(text, {"utc", "gmt"})) time.offset_us = 0;
  std::string offset(text);
  std::erase(offset, ' ');
  // It may be the end of an interval.
  if (!text.empty()) time.offset_us = parse_utc_offset(offset == "-24:00" ? "-00:00" : offset);
  if (time.local_us > kDayUs || (!text.empty() && !time.offset_us)) return std::nullopt;
  return time;
}

std::optional<SpelledTime> read_moment(std::string_view cell, DateOrder order) {
  std::string lowered = lower_case(cell);
  // In Chinese, Japanese and Korean the half of the day comes before the hour.
  if (std::ranges::any_of(cell, [](char byte) { return (byte & 0x80) != 0; })) {
    const auto has = [&](std::string_view mark) {
      return cell.find(mark) != std::string_view::npos;
    };
    if (has("上午") || has("午前") || has("오전")) lowered += " am";
    if (has("下午") || has("午後") || has("오후")) lowered += " pm";
  }
  const std::string_view text = lowered;
  const size_t colon = text.find(':');
  // With no digit-free place before the colon, this wraps to 0 and the date is empty.
  const size_t date_size = colon == std::string_view::npos || colon == 0
                               ? text.size()
                               : text.find_last_not_of(kDigits, colon - 1) + 1;
  std::optional<SpelledTime> time =
      date_size == text.size() ? SpelledTime{} : read_time_of_day(text.substr(date_size));
  const std::optional<SpelledTime> date = read_date(text.substr(0, date_size), order);
  if (!time || !date) return std::nullopt;
  return SpelledTime{date->local_us + time->local_us, time->offset_us, date->period, date->week};
}

}  // namespace

std::optional<SpelledTime> read_time(std::string_view cell, DateOrder order) {
  for (const std::string_view separator : {" - ", "\u2013", " to ", "/"}) {
    const size_t end = cell.find(separator);
    if (end == std::string_view::npos) continue;
    // A zone's name may follow in brackets.
    const std::string_view start = cell.substr(0, std::min(end, cell.find(" (")));
    const bool has_end =
        cell.find_first_of(kDigits, end) != std::string_view::npos && cell.size() - end >= 5;
    const auto time = has_end && end >= 7 ? read_moment(trim(start), order) : std::nullopt;
    // In "2025-03-31 - 14:30" the dash is only a separator.
    if (time &&
        (start.find(':') != std::string_view::npos || cell.find(':') == std::string_view::npos))
      return time;
  }
  return read_moment(cell, order);
}

bool is_time(std::string_view cell) {
  // Most cells of a wide file are words or decimals, and this is far cheaper than reading a date.
  const auto digits = std::ranges::count_if(cell, [](char c) { return c >= '0' && c <= '9'; });
  if (digits < 2 || ((digits < 6 || digits < std::ssize(cell)) && parse_number(cell))) return false;
  return read_time(cell, DateOrder::kDayFirst) || read_time(cell, DateOrder::kMonthFirst);
}

bool is_time_of_day(std::string_view cell) {
  return cell.find(':') != std::string_view::npos && read_time_of_day(lower_case(cell));
}

int64_t time_of_serial_day(double days) {
  constexpr double kDaysTo1970 = 25'569;
  return std::llround((days - kDaysTo1970) * 86'400) * kSecondUs;
}

}  // namespace ainode
