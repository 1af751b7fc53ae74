#include "ainode/cli/files/column_profile.h"

#include <algorithm>
#include <map>

#include "ainode/cli/files/column_names.h"
#include "ainode/cli/files/spelled_number.h"
#include "ainode/cli/files/spelled_time.h"
#include "ainode/common/base/text.h"
#include "ainode/forecasting/calendar/name_ranges.h"

namespace ainode {

bool Profile::holds(std::string_view part, const std::string& name) const {
  if (part == "month" && mostly(month_names)) return true;
  if (time_part_of(name) != part || filled == 0) return false;
  if (part == "year") return !is_time() || examples.begin()->size() == 7;
  if (!mostly(integers)) {
    return !is_time() &&
           (part == "week" || ainode::is_time(formatted("2000-{}", *examples.begin())));
  }
  const std::map<std::string_view, int64_t> most = {{"quarter", 5}, {"month", 13}, {"week", 53},
                                                    {"day", 31},    {"doy", 366},  {"hour", 25},
                                                    {"minute", 59}};
  // Only twelve periods are months.
  return bare(name) == "period" ? largest == 12 : largest <= most.at(part);
}

void Profile::add(std::string_view cell) {
  if (is_missing_mark(cell)) {
    has_none = has_none || lower_case(cell) == "none";
    return;
  }
  ++filled;
  if (examples.size() < kMostCategories) examples.emplace(cell);
  times += ainode::is_time(cell) ? 1 : 0;
  times_of_day += is_time_of_day(cell) ? 1 : 0;
  numbers +=
      is_number(cell) || (cell.find(' ') != std::string_view::npos && is_number(without_flag(cell)))
          ? 1
          : 0;
  const std::optional<int64_t> integer = parse_integer(cell);
  month_names +=
      !integer && cell.size() >= 3 && cell.size() <= 9 && parse_months(lower_case(cell)) ? 1 : 0;
  if (!integer) return;
  ++integers;
  largest = std::max(largest, *integer);
  years += cell.size() == 4 ? 1 : 0;
  has_leading_zero = has_leading_zero || (cell.size() > 1 && cell.front() == '0');
}

}  // namespace ainode
