#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Dates and times as people and spreadsheets write them.
namespace ainode {

// How to read a date such as 01/02/03. One that starts with a four-digit year is never ambiguous.
enum class DateOrder : uint8_t { kDayFirst, kMonthFirst, kYearFirst };

// A time as a cell gives it: on the local clock, perhaps with an offset from UTC.
struct SpelledTime {
  // Since 1970-01-01 00:00.
  int64_t local_us = 0;
  std::optional<int64_t> offset_us;

  bool operator==(const SpelledTime&) const = default;
};

// Reads a day ("2025-03-31", "31.3.25", "Mon, March 31st 2025", "20250331"), a month ("2025-03",
// "Mar-25"), a quarter ("2025 Q1") or an ISO week ("2025-W14"), as its first moment. A time of day
// may follow, with AM or PM and an offset.
std::optional<SpelledTime> read_time(std::string_view cell, DateOrder order);

// Whether it is a time with the day first or with the month first.
bool is_time(std::string_view cell);
// "14:30", with no date.
bool is_time_of_day(std::string_view cell);

// A spreadsheet's days since 1899-12-30, to the second.
std::optional<SpelledTime> read_serial_day(std::string_view cell);

}  // namespace ainode
