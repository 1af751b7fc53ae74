#pragma once

#include <span>
#include <string>
#include <vector>

// What the names in a header say about a table's times and keys.
namespace ainode {

// What a row of totals is labelled with, in lower case and between bars.
constexpr std::string_view kTotalWords =
    "total|totals|subtotal|sum|summe|gesamt|annual|average|all";

// Without letter case, spaces and punctuation.
std::string bare(std::string_view name);
// Whether it is a usual name for a time column, such as "date" or "ds".
bool is_time_name(std::string_view name);
// Whether it is a usual name for a key, such as "sku" or "meter_id".
bool is_key_name(std::string_view name);
// The part of a time that it names: "year", "quarter", "month", "week", "day", "doy", "hour",
// "minute", or else nothing.
std::string_view time_part_of(std::string_view name);

// The columns of a wide table whose names are times, such as 2024, or parts of times, such as Jan.
struct TimeHeads {
  // What they are: "time", or a part of a time.
  std::string name;
  std::vector<size_t> columns;
  std::vector<std::string> times;
};
// It has no columns if the table is not wide.
TimeHeads find_time_heads(std::span<const std::string> names);

}  // namespace ainode
