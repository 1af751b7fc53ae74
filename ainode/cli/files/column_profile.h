#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

namespace ainode {

// What the first rows of a column hold.
struct Profile {
  static constexpr size_t kMostCategories = 12;

  int64_t filled = 0;
  int64_t times = 0;
  int64_t years = 0;
  int64_t times_of_day = 0;
  int64_t numbers = 0;
  int64_t integers = 0;
  int64_t largest = 0;
  int64_t month_names = 0;
  // As in 007.
  bool has_leading_zero = false;
  bool has_none = false;
  // The first few that differ.
  std::set<std::string> examples;

  // Not all, since a total or a typo must not change what a column is.
  bool mostly(int64_t count) const { return 2 * count > filled; }
  bool is_time() const { return mostly(times) && (!mostly(numbers) || times + years >= numbers); }

  // Beside a few discounts, "none" is one more category. Among temperatures it is a missing value.
  bool is_numeric() const {
    return mostly(numbers) && !has_leading_zero &&
           (!has_none || examples.size() >= kMostCategories);
  }

  // Whether a column of that name holds this part of a time, as time_part_of names it.
  bool holds(std::string_view part, const std::string& name) const;

  void add(std::string_view cell);
};

}  // namespace ainode
