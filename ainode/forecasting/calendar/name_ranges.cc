#include "ainode/forecasting/calendar/name_ranges.h"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "ainode/common/base/text.h"

namespace ainode {
namespace {

using Names = std::span<const std::string_view>;

constexpr auto kWeekdayNames = std::to_array<std::string_view>(
    {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"});
constexpr auto kMonthNames =
    std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July",
                                     "August", "September", "October", "November", "December"});

std::string format_set(unsigned set, Names names) {
  const size_t count = names.size();
  const auto has = [&](size_t i) { return has_member(set, static_cast<int64_t>(i % count)); };
  const auto name = [&](size_t i) { return names[i % count].substr(0, 3); };
  std::vector<std::string> ranges;
  for (size_t first = 0; first < count; ++first) {
    if (!has(first) || has(first + count - 1)) continue;
    size_t last = first;
    while (has(last + 1)) ++last;
    ranges.push_back(last == first ? std::string(name(first))
                                   : formatted("{}-{}", name(first), name(last)));
  }
  return ranges.empty() ? formatted("{}-{}", name(0), name(count - 1)) : join(ranges);
}

std::optional<unsigned> parse_range(std::string_view range, Names names) {
  std::vector<size_t> ends;
  for (const std::string_view word : split(range, '-')) {
    const auto name = std::ranges::find_if(names, [&](std::string_view each) {
      return word.size() >= 3 && lower_case(each).starts_with(word);
    });
    if (name == names.end() || ends.size() == 2) return std::nullopt;
    ends.push_back(name - names.begin());
  }
  if (ends.empty()) return std::nullopt;
  unsigned set = 1U << ends.back();
  for (size_t i = ends.front(); i != ends.back(); i = (i + 1) % names.size()) set |= 1U << i;
  return set;
}

}  // namespace

std::string format_weekdays(Weekdays weekdays) { return format_set(weekdays, kWeekdayNames); }
std::string format_months(Months months) { return format_set(months, kMonthNames); }

std::optional<Weekdays> parse_weekdays(std::string_view range) {
  return parse_range(range, kWeekdayNames);
}
std::optional<Months> parse_months(std::string_view range) {
  return parse_range(range, kMonthNames);
}

}  // namespace ainode
