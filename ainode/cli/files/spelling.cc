#include "ainode/cli/files/spelling.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ainode/cli/files/column_names.h"
#include "ainode/cli/files/notes.h"
#include "ainode/cli/files/spelled_number.h"
#include "ainode/common/base/error.h"

namespace ainode {
namespace {

constexpr std::array kOrders = {DateOrder::kDayFirst, DateOrder::kMonthFirst,
                                DateOrder::kYearFirst};
constexpr std::array<std::string_view, 3> kOrderNames = {"dmy", "mdy", "ymd"};

std::optional<double> read_either_mark(std::string_view cell) {
  return read_number(cell, cell.find(',') == std::string_view::npos ? '.' : ',');
}

// Among other periods, as in the rows of a year's totals.
std::optional<SpelledTime> read_year(std::string_view cell) {
  const int64_t year = cell.size() == 4 ? parse_integer(cell).value_or(0) : 0;
  if (year < 1000) return std::nullopt;
  return SpelledTime{.local_us = from_civil({12 * (year - 1970)}), .period = Period::kYear};
}

}  // namespace

void NumberSpelling::see(size_t column, std::string_view cell) {
  if (mark_) return;
  cell = without_flag(cell);
  if (is_missing_number(cell)) return;
  if (needs_point_ && cell.find(',') == std::string_view::npos) return;
  if (cell.find_first_of(".,") == std::string_view::npos) {
    has_whole_numbers_ = true;
    return;
  }
  const std::optional<double> with_point = read_number(cell, '.');
  const std::optional<double> with_comma = read_number(cell, ',');
  if (with_point == with_comma) return;
  std::optional<Example>& certain = with_point ? needs_point_ : needs_comma_;
  std::optional<Example>& example = with_point && with_comma ? ambiguous_ : certain;
  if (!example) example = {column, std::string(cell)};
}

void NumberSpelling::settle() {
  if (mark_) return;
  const auto describe = [&](const Example& example) {
    return table_.describe(example.column, example.cell);
  };
  if (needs_point_ && needs_comma_) {
    fail_invalid("{}, but {}; use one decimal mark throughout", describe(*needs_point_),
                 describe(*needs_comma_));
  }
  mark_ = needs_comma_ ? ',' : '.';
  if (needs_point_ || needs_comma_ || !ambiguous_) return;
  // Commas separate cells where the decimal mark is a point.
  const bool has_comma = ambiguous_->cell.find(',') != std::string::npos;
  if (table_.delimiter() == ',' && !has_comma && !has_whole_numbers_) return;
  if (table_.delimiter() == ';' || (table_.delimiter() != ',' && has_comma)) {
    fail_invalid(
        "{}, where the mark may stand before decimals or between thousands; give --decimal point "
        "or --decimal comma",
        describe(*ambiguous_));
  }
  note(formatted("read {} as {:.12g}; --decimal comma reads it otherwise", ambiguous_->cell,
                 read_number(ambiguous_->cell, '.').value_or(0)));
}

std::optional<double> NumberSpelling::read(size_t column, std::string_view cell) const {
  if (is_missing_number(cell)) return std::nullopt;
  if (const std::optional<double> number = read_number(without_flag(cell), mark_.value_or('.')))
    return number;
  fail_invalid("{}, which is not a number{}", table_.describe(column, cell),
               is_number(cell) ? " with this decimal mark; see --decimal"
                               : "; correct it, or leave it empty");
}

TimeSpelling::TimeSpelling(const RawTable& table, size_t column, bool is_one_column,
                           const FileOptions& options)
    : table_(table),
      column_(column),
      zone_name_(options.argument("timezone").value_or("UTC")),
      name_(lower_case(table.names()[column])),
      counts_years_(is_one_column && (name_.ends_with("year") || name_ == "fy")) {
  if (!options.date_format) return;
  const std::string& format = *options.date_format;
  form_ = Form::kText;
  if (format == "integer") form_ = Form::kInteger;
  if (format == "serial") form_ = Form::kSerialDay;
  if (format == "unix") form_ = Form::kUnixSeconds;
  if (const auto* name = std::ranges::find(kOrderNames, format); name != kOrderNames.end()) {
    order_ = kOrders.at(name - kOrderNames.begin());
  }
}

// What the column's name adds: 202514 under "week" is a week, and 2024-25 under "year" a year.
std::string TimeSpelling::spell_out(std::string_view cell) const {
  std::string_view rest = cell;
  const std::string_view digits = take_digits(rest);
  const bool is_pair =
      digits.size() == 4 && rest.size() <= 3 && rest.size() >= 2 && parse_integer(rest.substr(1));
  if (form_ != Form::kInteger && (name_.ends_with("week") || time_part_of(name_) == "week")) {
    if (is_pair) return formatted("{}-W{}", digits, rest.substr(1));
    if (digits.size() == 6 && rest.empty())
      return formatted("{}-W{}", digits.substr(0, 4), digits.substr(4));
  }
  const bool spans_years =
      is_pair && counts_years_ &&
      parse_integer(rest.substr(1)) == (parse_integer(digits).value_or(0) + 1) % 100;
  return std::string(spans_years ? digits : cell);
}

void TimeSpelling::see_reading(std::string_view cell, const SpelledTime& time) {
  if (time.offset_us) {
    ++offsets_;
    const int64_t length = floor_mod(-*time.offset_us - time.local_us, kDayUs);
    interval_ends_ += length > 0 && length <= 12 * kHourUs ? 1 : 0;
  }
  if (time.week != 0) weeks_.insert(time.week);
  const std::optional<SpelledTime> previous = std::exchange(previous_, time);
  if (!previous) return;
  offset_changes_ += previous->offset_us != time.offset_us ? 1 : 0;
  if (floor_div(previous->local_us, kDayUs) == floor_div(time.local_us, kDayUs)) return;
  ++changes_;
  const int64_t months = to_civil(time.local_us).month - to_civil(previous->local_us).month;
  const std::string year = std::to_string(year_of(time.local_us));
  if (months == 0 || months % 12 != 0 || cell.find(year) != std::string_view::npos) return;
  if (year_changes_++ == 0) year_change_ = cell;
}

bool TimeSpelling::see(std::string_view given) {
  const std::string spelled = spell_out(given);
  const std::string_view cell = spelled;
  const int64_t seen_before = numbers_ + texts_;
  if (const std::optional<double> number = read_either_mark(cell)) {
    ++numbers_;
    // 1954 to 2119.
    likely_serial_days_ += *number > 20'000 && *number < 80'000 && !cell.starts_with('0') ? 1 : 0;
  }
  // A date that starts with its century reads the same in every order.
  const bool is_plain = cell.size() > 4 && cell.find_first_not_of("0123456789") == 4;
  std::array<std::optional<SpelledTime>, 3> readings;
  for (size_t i = 0; i < kOrders.size(); ++i) {
    readings.at(i) = is_plain && i > 0 ? readings[0] : read_time(cell, kOrders.at(i));
    by_order_.at(i) += readings.at(i) ? 1 : 0;
  }
  if (const std::optional<SpelledTime>& either = readings[readings[0] ? 0 : 1])
    see_reading(cell, *either);
  years_ += read_year(cell) ? 1 : 0;
  texts_ += readings[0] || readings[1] || readings[2] ? 1 : 0;
  // Nobody writes the month first with points.
  const bool has_points = cell.substr(0, 3).find('.') != std::string_view::npos;
  if (ambiguous_.empty() && readings[0] && readings[1] && readings[0] != readings[1] &&
      !has_points) {
    ambiguous_ = cell;
  }
  return numbers_ + texts_ > seen_before;
}

TimeSpelling::Form TimeSpelling::find_form() const {
  if (texts_ + (texts_ >= 3 ? years_ : 0) >= numbers_) return Form::kText;
  const bool counts_steps = name_ == "t" || name_ == "step" || name_ == "period";
  if (likely_serial_days_ < numbers_ || counts_steps || !table_.delimiter()) return Form::kInteger;
  note(formatted(
      "read '{}' as a spreadsheet's day numbers; --date-format integer keeps them as they are",
      table_.names()[column_]));
  return Form::kSerialDay;
}

DateOrder TimeSpelling::find_order() const {
  const auto [day_first, month_first, year_first] = by_order_;
  if (year_first > std::max(day_first, month_first)) return DateOrder::kYearFirst;
  if (2 * year_changes_ > changes_) {
    fail_invalid(
        "{}, and what would be the year changes from row to row; write the years with four digits, "
        "or give --date-format dmy, mdy or ymd",
        table_.describe(column_, year_change_));
  }
  if (day_first == month_first && !ambiguous_.empty()) {
    fail_invalid(
        "{}, and no date shows whether the day or the month comes first; give --date-format dmy or "
        "--date-format mdy",
        table_.describe(column_, ambiguous_.substr(0, ambiguous_.find(' '))));
  }
  return month_first > day_first ? DateOrder::kMonthFirst : DateOrder::kDayFirst;
}

void TimeSpelling::settle() {
  // In "00:15-00:30" what looks like an offset moves with the time.
  has_offsets_ = offsets_ > 0 && (interval_ends_ < offsets_ || offset_changes_ == 0 ||
                                  4 * offset_changes_ < offsets_);
  if (!form_) form_ = find_form();
  if (!weeks_.empty())
    week_form_ = find_date_digits(std::vector(weeks_.begin(), weeks_.end()), DateDigits::kIsoWeek);
  if (!order_) order_ = form_ == Form::kText ? find_order() : DateOrder::kDayFirst;
}

std::optional<TimeSpelling::Reading> TimeSpelling::read(std::string_view given) {
  const std::string spelled = spell_out(given);
  const std::string_view cell = spelled;
  if (form_ == Form::kInteger) {
    // A column with a gap comes out of a data frame as 1.0, 2.0.
    const auto number =
        parse_integer(cell.ends_with(".0") ? cell.substr(0, cell.size() - 2) : cell);
    return number ? std::optional(Reading{*number}) : std::nullopt;
  }
  std::optional<SpelledTime> time;
  if (form_ == Form::kText) {
    time = texts_ >= 3 && read_year(cell) ? read_year(cell)
                                          : read_time(cell, order_.value_or(DateOrder::kDayFirst));
  } else if (form_ == Form::kUnixSeconds) {
    const double seconds = parse_number(cell).value_or(HUGE_VAL);
    if (std::abs(seconds) < 1e11) time = {std::llround(seconds * kSecondUs), 0};
    has_offsets_ = true;
  } else if (const double days = read_either_mark(cell).value_or(0); days > 60 && days < 3e6) {
    // Before March 1900 spreadsheets disagree.
    time = {time_of_serial_day(days)};
  }
  if (!time) return std::nullopt;
  if (time->week != 0 && week_form_ != DateDigits::kNone)
    time->local_us = time_of_digits(time->week, week_form_);
  has_times_of_day_ = has_times_of_day_ || time->local_us % kDayUs != 0;
  if (!has_offsets_) return Reading{time->local_us, time->period};
  if (const std::optional<int64_t> offset = time->offset_us) {
    int64_t& latest = latest_by_offset_.try_emplace(*offset, INT64_MIN).first->second;
    latest = std::max(latest, time->local_us - *offset);
    return Reading{time->local_us - *offset};
  }
  if (!zone_) zone_ = Zone::named(zone_name_);
  return Reading{zone_->to_utc(time->local_us)};
}

TimeType TimeSpelling::type() const {
  if (form_ == Form::kInteger) return TimeType::kInteger;
  if (has_offsets_) return TimeType::kTimestampTz;
  return has_times_of_day_ ? TimeType::kTimestamp : TimeType::kDate;
}

}  // namespace ainode
