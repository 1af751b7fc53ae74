#include "ainode/forecasting/calendar/holidays.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "ainode/common/base/error.h"
#include "ainode/common/os/file.h"
#include "ainode/common/os/paths.h"
#include "ainode/forecasting/calendar/time_text.h"

namespace ainode {
namespace {

constexpr std::string_view kOwnDay = "own day";

[[noreturn]] void reject_calendar(std::string_view code, const std::string& file_name,
                                  const std::string& folder) {
  std::error_code absent;
  std::vector<std::string> known;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent))
    known.push_back(entry.path().filename());
  if (known.empty())
    fail(ErrorCode::kInternal, "the tables of holidays are missing from {}; install ainode again",
         folder);
  std::ranges::sort(known);
  const std::string country = file_name.substr(0, file_name.find('-') + 1);
  std::vector<std::string> parts;
  std::ranges::copy_if(known, std::back_inserter(parts), [&](const std::string& name) {
    return !country.empty() && name.starts_with(country);
  });
  fail_invalid(
      "holidays has the unknown calendar '{}'; give the ISO code of a country or a subdivision, or "
      "a market, such as 'US', 'DE-BY' or 'NYSE'{}",
      shorten(code, 80), parts.empty() ? "" : ". That country has " + join(parts));
}

}  // namespace

Holidays::Holidays(std::string_view list) {
  constexpr size_t kMostCalendars = 32;
  size_t calendars = 0;
  for (const std::string_view given : split(list, ',')) {
    const std::string_view item = trim(given);
    if (!item.empty() && std::isdigit(static_cast<unsigned char>(item.front())) != 0) {
      days_.push_back({floor_div(parse_time(item, {TimeType::kDate}, "a day of holidays"), kDayUs),
                       add_name(kOwnDay)});
    } else if (++calendars > kMostCalendars) {
      fail_invalid("holidays may list at most {} calendars", kMostCalendars);
    } else {
      add_calendar(item);
    }
  }
  std::ranges::stable_sort(days_, {}, &Day::day);
  days_.erase(std::ranges::unique(days_, {}, &Day::day).begin(), days_.end());
}

int32_t Holidays::add_name(std::string_view name) {
  const auto index = static_cast<int32_t>(std::ranges::find(names_, name) - names_.begin());
  if (index == std::ssize(names_)) names_.emplace_back(name);
  return index;
}

// bin/lib/write_holidays.py writes the tables, and describes them.
void Holidays::add_calendar(std::string_view code) {
  std::string file_name;
  for (const unsigned char letter : code)
    file_name += std::isalnum(letter) != 0 ? static_cast<char>(std::toupper(letter)) : '-';
  const std::string folder = installed_file("share/holidays");
  const std::string path = formatted("{}/{}", folder, shorten(file_name, 80));
  if (!file_size(path)) reject_calendar(code, file_name, folder);
  const std::string table = read_file(path);
  const std::vector<std::string_view> lines = split(table, '\n');
  const std::vector<std::string_view> years = split(lines.at(0), ' ');
  first_year_ = std::max(first_year_, parse_integer(years.at(0)).value_or(0));
  last_year_ = std::min(last_year_, parse_integer(years.at(1)).value_or(0));
  for (const std::string_view line : std::span(lines).subspan(1)) {
    const std::vector<std::string_view> fields = split(line, '\t');
    const int32_t name = add_name(fields.at(0));
    for (const std::string_view day : split(fields.at(1), ' '))
      days_.push_back({parse_integer(day).value_or(0), name});
  }
}

std::span<const Holidays::Day> Holidays::between(int64_t first_day, int64_t end_day) const {
  return {std::ranges::lower_bound(days_, first_day, {}, &Day::day),
          std::ranges::lower_bound(days_, end_day, {}, &Day::day)};
}

std::string Holidays::coverage_note(int64_t first_day, int64_t last_day) const {
  if (year_of(first_day * kDayUs) >= first_year_ && year_of(last_day * kDayUs) <= last_year_)
    return "";
  return formatted("the holidays are known only from {} to {}", first_year_, last_year_);
}

std::vector<int64_t> Holidays::closed_days(std::span<const int64_t> times, const Grid& grid) const {
  const Frequency& frequency = grid.frequency();
  const bool has_hours = frequency.unit == Frequency::Unit::kOpenSteps && frequency.count == 1;
  if (!has_hours && !grid.moves_off_holidays()) return {};
  const int64_t first_day = grid.day_of(grid.slot_of(times.front(), Align::kFloor));
  // Above 0 speaks for closed. Only the last few years of a name count, since businesses change.
  std::vector<int> votes(names_.size());
  int64_t all_votes = frequency.hours.weekdays() == kEveryDay ? 0 : 1;
  // The user's own days are closed whatever the public ones are, until rows show otherwise.
  if (const auto own = std::ranges::find(names_, kOwnDay); own != names_.end())
    votes[own - names_.begin()] = static_cast<int>(all_votes);
  std::vector<int64_t> closed;
  for (const auto& [day, name] : between(first_day, INT64_MAX)) {
    if (!grid.slot_on(day)) continue;
    const auto next_row = std::ranges::lower_bound(times, grid.time_of_midnight(day));
    bool is_closed = votes[name] == 0 ? all_votes > 0 : votes[name] > 0;
    if (next_row != times.end()) {
      is_closed = *next_row >= grid.time_of_midnight(day + 1);
      votes[name] = std::clamp(votes[name] + (is_closed ? 1 : -1), -2, 2);
      all_votes += is_closed ? 1 : -1;
    }
    if (is_closed) closed.push_back(day);
  }
  if (has_hours) return closed;
  // A pay day may move onto another holiday, so either all of them count or none.
  closed.clear();
  for (const Day& each : between(all_votes > 0 ? first_day : INT64_MAX, INT64_MAX))
    closed.push_back(each.day);
  return closed;
}

}  // namespace ainode
