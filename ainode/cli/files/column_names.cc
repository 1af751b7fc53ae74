#include "ainode/cli/files/column_names.h"

#include <algorithm>
#include <cctype>

#include "ainode/cli/files/spelled_time.h"
#include "ainode/common/base/text.h"
#include "ainode/forecasting/calendar/name_ranges.h"

namespace ainode {
namespace {

// The columns of which `time_in` gives a time, if there are at least three.
TimeHeads collect_heads(std::span<const std::string> names, std::string_view kind,
                        const auto& time_in) {
  TimeHeads heads{std::string(kind)};
  for (size_t i = 0; i < names.size(); ++i) {
    if (const std::string_view time = time_in(names[i]); !time.empty()) {
      heads.columns.push_back(i);
      heads.times.emplace_back(time);
    }
  }
  return heads.columns.size() < 3 ? TimeHeads() : heads;
}

// As in "2024", "FY2024", "2024 (p)" or "HE01".
std::string_view number_in(std::string_view name, int64_t lowest, int64_t highest) {
  const bool is_date = is_time(name);
  take_prefix(name, {"FY", "Y", "X", "HE", "H", "h"});
  const std::string_view digits = take_digits(name = trim(name));
  const int64_t number = parse_integer(digits).value_or(-1);
  const bool has_a_note =
      lowest > 0 && !is_date && name.size() <= 9 && name.find_first_of(".,") != 0;
  return number >= lowest && number <= highest && (name.empty() || has_a_note) ? digits : "";
}

bool are_in_order(const std::vector<std::string>& years) {
  return std::ranges::adjacent_find(years, std::greater_equal()) == years.end() ||
         std::ranges::adjacent_find(years, std::less_equal()) == years.end();
}

// The months or quarters across a table that has its years down.
TimeHeads find_period_heads(std::span<const std::string> names) {
  const TimeHeads heads = collect_heads(names, "period", [](std::string_view name) {
    return is_time(formatted("2000-{}", name)) ? name : "";
  });
  if (heads.columns.empty()) return {};
  // Numbered columns are periods only if they fill a year, since M1 to M3 are kinds of money.
  const std::string first = lower_case(heads.times[0]);
  const bool fill_a_year = heads.times.size() >= 12 || (heads.times.size() == 4 && first == "q1");
  return fill_a_year || parse_months(first) ? heads : TimeHeads();
}

}  // namespace

std::string bare(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](unsigned char byte) { return byte < 0x80 && std::isalnum(byte) == 0; });
  return letters;
}

std::string_view time_part_of(std::string_view name) {
  const std::string letters = bare(name);
  name = letters;
  take_prefix(name, {"iso", "mmwr", "epi", "calendar", "delivery"});
  for (const std::string_view words :
       {"year yr yy yyyy jahr", "quarter qtr quartal", "month mon mo mm monat period",
        "week wk kw woche weeknumber weekno", "day dy dd tag", "doy dayofyear",
        "hour hr hh stunde hourending", "minute"}) {
    if (std::ranges::count(split(words, ' '), name) > 0) return words.substr(0, words.find(' '));
  }
  return "";
}

bool is_time_name(std::string_view name) {
  const std::vector<std::string_view> names = split(
      "t ts ds time timestamp datetime date datum fecha step day week month quarter year period "
      "yearweek yearmonth yyyyww yyyymm",
      ' ');
  return std::ranges::count(names, bare(name)) > 0;
}

bool is_key_name(std::string_view name) {
  const auto names =
      split("id key series uniqueid store sku item product sensor device meter", ' ');
  const std::string lowered = lower_case(name);
  return std::ranges::count(names, bare(name)) > 0 || lowered.ends_with("_id") ||
         lowered.ends_with(" id") || name.ends_with("Id");
}

TimeHeads find_time_heads(std::span<const std::string> names) {
  using Name = std::string_view;
  const auto has = [&](Name part) { return std::ranges::count(names, part, time_part_of) > 0; };
  const bool has_time = std::ranges::any_of(
      names, [](Name name) { return is_time_name(name) && time_part_of(name).empty(); });
  TimeHeads heads = collect_heads(names, "time", [](Name name) {
    name = trim(name.substr(0, name.find_first_of("(*")));
    return is_time(name) || is_time_of_day(name) ? name : "";
  });
  // The last of a day's hours may be named by its end.
  if (!heads.times.empty() && (heads.times.back() == "0:00" || heads.times.back() == "00:00"))
    heads.times.back() = "24:00";
  // Beside a column of times, 2001 is a store's number.
  if (!has_time && !has("day") && !has("year")) {
    TimeHeads years =
        collect_heads(names, "year", [](Name name) { return number_in(name, 1800, 2100); });
    if (years.columns.size() > heads.columns.size() && are_in_order(years.times)) return years;
  }
  if (!heads.columns.empty()) return heads;
  heads = collect_heads(names, "", [](Name name) { return number_in(name, 0, 53); });
  const size_t count = heads.columns.size();
  if (count == 24 || count == 25) heads.name = "hour";
  if (count == 31 && has("month")) heads.name = "day";
  if (count >= 52 && has("year")) heads.name = "week";
  if (!heads.name.empty()) return heads;
  return has_time || !has("year") || has("month") ? TimeHeads() : find_period_heads(names);
}

}  // namespace ainode
