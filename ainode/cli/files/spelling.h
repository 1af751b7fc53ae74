#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "ainode/cli/files/raw_table.h"
#include "ainode/cli/files/spelled_time.h"
#include "ainode/forecasting/calendar/date_digits.h"
#include "ainode/forecasting/calendar/times.h"

// How one file spells its numbers and its times. Each class sees every cell, then settles on the
// one reading that fits them all, and then reads. Where two fit, settling throws an Error that
// names the flag which decides.
namespace ainode {

// Finds whether the decimal mark is a point or a comma.
class NumberSpelling {
 public:
  explicit NumberSpelling(const RawTable& table) : table_(table), mark_(table.decimal_mark()) {}

  void see(size_t column, std::string_view cell);
  void settle();
  // Nothing for a missing value. Throws an Error for other text.
  std::optional<double> read(size_t column, std::string_view cell) const;

 private:
  struct Example {
    size_t column = 0;
    std::string cell;
  };

  const RawTable& table_;
  std::optional<char> mark_;
  std::optional<Example> needs_point_;
  std::optional<Example> needs_comma_;
  std::optional<Example> ambiguous_;
  bool has_whole_numbers_ = false;
};

// Finds whether the time column holds dates, integers or day numbers, and the order of a date's
// parts.
class TimeSpelling {
 public:
  TimeSpelling(const RawTable& table, size_t column, bool is_one_column,
               const FileOptions& options);

  // Returns whether the cell may be a time.
  bool see(std::string_view given);
  void settle();
  struct Reading {
    // Microseconds since 1970, or the integer itself.
    int64_t time = 0;
    Period period = Period::kDay;
  };
  // Nothing for a cell that is not a time.
  std::optional<Reading> read(std::string_view given);
  // The type that fits the times read so far.
  TimeType type() const;
  // Each offset from UTC that was read, with the latest moment that has it.
  const std::map<int64_t, int64_t>& offsets() const { return latest_by_offset_; }

 private:
  enum class Form : uint8_t { kText, kInteger, kSerialDay, kUnixSeconds };
  std::string spell_out(std::string_view cell) const;
  void see_reading(std::string_view cell, const SpelledTime& time);
  Form find_form() const;
  DateOrder find_order() const;

  const RawTable& table_;
  const size_t column_;
  std::optional<Form> form_;
  std::optional<DateOrder> order_;
  // For times that lack the offset which others in the column have.
  const std::string zone_name_;
  std::optional<Zone> zone_;
  const std::string name_;
  const bool counts_years_;

  // Counts of cells.
  int64_t texts_ = 0;
  int64_t numbers_ = 0;
  int64_t likely_serial_days_ = 0;
  std::array<int64_t, 3> by_order_{};
  int64_t offsets_ = 0;
  int64_t interval_ends_ = 0;
  int64_t years_ = 0;
  std::set<int64_t> weeks_;
  DateDigits week_form_ = DateDigits::kIsoWeek;
  std::map<int64_t, int64_t> latest_by_offset_;
  // How often, from one cell to the next, the day changes, the offset, or a two-digit year alone.
  std::optional<SpelledTime> previous_;
  int64_t changes_ = 0;
  int64_t offset_changes_ = 0;
  int64_t year_changes_ = 0;
  std::string year_change_;
  // The first cell that two orders read differently.
  std::string ambiguous_;
  bool has_offsets_ = false;
  bool has_times_of_day_ = false;
};

}  // namespace ainode
