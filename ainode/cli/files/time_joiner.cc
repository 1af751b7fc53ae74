#include "ainode/cli/files/time_joiner.h"

#include <algorithm>
#include <utility>

#include "ainode/cli/files/column_names.h"
#include "ainode/cli/files/spelled_time.h"
#include "ainode/common/base/error.h"
#include "ainode/forecasting/calendar/times.h"

namespace ainode {

std::optional<size_t> TimeJoiner::find_part(std::string_view part) const {
  for (size_t i = 0; i < profiles_.size(); ++i) {
    if (!taken_.contains(i) && profiles_[i].holds(part, table_.names()[i])) return i;
  }
  return std::nullopt;
}

bool TimeJoiner::is_zero(std::string_view aggregate) const {
  return database_.table(table_.select(columns_[0], aggregate))[0][0] == "0";
}

// `sql` has $ in the place of the column. False if the column is not added.
bool TimeJoiner::add_part(std::optional<size_t> column, std::string_view separator,
                          std::string_view sql) {
  if (!column) return false;
  // MO may be Missouri, and HR a heart rate, where the rows' times need no more.
  if (table_.names()[*column].size() <= 2 &&
      is_zero(formatted("count(*) - count(DISTINCT {})", sql_)))
    return false;
  sql_ = formatted("concat_ws('{}', {}, {})", separator, sql_,
                   join(split(sql, '$'), RawTable::column(*column)));
  columns_.push_back(*column);
  taken_.insert(*column);
  return true;
}

// Where the months of one year run from April to March, say, the later ones belong to the next
// calendar year.
void TimeJoiner::allow_for_fiscal_years(size_t months) {
  const std::string month = formatted("trim({})", RawTable::column(months));
  std::map<std::string, std::vector<std::string>> by_year;
  for (const auto& row : database_.table(
           table_.select(columns_[0], formatted("{}, {}", sql_, month)) + " LIMIT 5000")) {
    if (std::ranges::count(by_year[row[0]], row[1]) == 0) by_year[row[0]].push_back(row[1]);
  }
  const auto is_month = [](int64_t index, const std::string& cell) {
    const std::optional<SpelledTime> time = read_time("1970-" + cell, DateOrder::kDayFirst);
    return time && to_civil(time->local_us).month == index && time->period == Period::kMonth;
  };
  for (const auto& [year, cells] : by_year) {
    const auto december = std::ranges::adjacent_find(
        cells, [&](auto& one, auto& next) { return is_month(11, one) && is_month(0, next); });
    if (december == cells.end() || cells.size() < 12) continue;
    if (parse_integer(year)) {
      fail_invalid(
          "the year {} runs from {} to {}, so it may be named after its start or its end; give "
          "each month its calendar year, as in '{} 2024'",
          year, cells.front(), cells[11], cells.front());
    }
    sql_ = formatted("(try_cast(trim({})[:4] AS INT) + list_contains({}, {})::INT)", sql_,
                     sql_list({december + 1, cells.end()}), month);
    return;
  }
}

// To a year. Returns whether they come down to the day.
bool TimeJoiner::add_date_parts() {
  constexpr std::string_view kNumber = "nullif(regexp_extract($, '[0-9]+'), '')";
  const std::optional<size_t> month = find_part("month");
  if (month) allow_for_fiscal_years(*month);
  if (month && find_part("day")) return add_part(month, "-") && add_part(find_part("day"), "-");
  if (add_part(find_part("doy"), "-")) {
    sql_ = formatted("coalesce(try_strptime({0}, '%Y-%j')::DATE::VARCHAR, {0})", sql_);
    return true;
  }
  // Beside a month, weeks up to 5 are those of that month.
  const std::optional<size_t> week = find_part("week");
  if (week && (!month || profiles_[*week].examples.size() > 5) && add_part(week, "-W", kNumber))
    return false;
  if (!add_part(month, "-")) add_part(find_part("quarter"), "-Q", kNumber);
  return false;
}

void TimeJoiner::add_time_of_day() {
  const std::vector<std::string_view> words =
      split("time zeit hour hora heure interval period start anfang", ' ');
  std::optional<size_t> clock;
  for (size_t i = profiles_.size(); i-- > 0;) {
    const auto is_in_name = [&](std::string_view word) {
      return bare(table_.names()[i]).find(word) != std::string::npos;
    };
    if (!taken_.contains(i) && profiles_[i].mostly(profiles_[i].times_of_day) &&
        std::ranges::any_of(words, is_in_name))
      clock = i;
  }
  // A date that comes with its own time needs none.
  if ((!clock && !find_part("hour")) || !is_zero(formatted("count_if(contains({}, ':'))", sql_)) ||
      add_part(clock, " "))
    return;
  const std::optional<size_t> minute = find_part("minute");
  if (add_part(find_part("hour"), " ", minute ? "$" : "$ || ':00'")) add_part(minute, ":");
}

std::string TimeJoiner::join_to(std::vector<size_t>& columns) {
  // A week or a month alone would make each year a series of its own.
  const std::string& name = table_.names()[columns[0]];
  const Profile& given = profiles_[columns[0]];
  const std::string_view part = given.mostly(given.month_names) ? "month" : time_part_of(name);
  if (const std::optional<size_t> year = find_part("year");
      year && !part.empty() && part != "year" && given.holds(part, name)) {
    taken_.erase(std::exchange(columns[0], *year));
    taken_.insert(*year);
  }
  columns_ = columns;
  sql_ = RawTable::column(columns[0]);
  if (time_part_of(table_.names()[columns[0]]) == "year" ? add_date_parts() : given.is_time())
    add_time_of_day();
  columns = columns_;
  return sql_;
}

}  // namespace ainode
