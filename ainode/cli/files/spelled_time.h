#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Dates and times as people and spreadsheets write them.
namespace ainode {

// How to read a date such as 01/02/03. One that starts with a four-digit year is never ambiguous.
enum class DateOrder : uint8_t { kDayFirst, kMonthFirst, kYearFirst };

// The period that a cell names, the shortest first.
enum class Period : uint8_t { kDay, kWeek, kMonth, kQuarter, kYear };

// A time as a cell gives it: on the local clock, perhaps with an offset from UTC.
struct SpelledTime {
  // Since 1970-01-01 00:00.
  int64_t local_us = 0;
  std::optional<int64_t> offset_us;
  Period period = Period::kDay;
  // For a week: yyyyww, since not every publisher's weeks are those of ISO 8601.
  int64_t week = 0;

  bool operator==(const SpelledTime&) const = default;
};

// Reads a day ("2025-03-31", "31.3.25", "Mon, March 31st 2025", "20250331"), a month ("2025-03",
// "Mar-25"), a quarter ("2025 Q1") or an ISO week ("2025-W14"), as its first moment. A time of day
// may follow, with AM or PM and an offset. An interval, with " - ", "/" or " to ", gives its start.
std::optional<SpelledTime> read_time(std::string_view cell, DateOrder order);

// Whether it is a time with the day first or with the month first.
bool is_time(std::string_view cell);
// "14:30", with no date.
bool is_time_of_day(std::string_view cell);

// A spreadsheet's days since 1899-12-30, to the second.
int64_t time_of_serial_day(double days);

}  // namespace ainode
