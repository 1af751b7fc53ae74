#pragma once

#include <string>
#include <vector>

namespace ainode::udf {

// One level of a hierarchy.
struct GroupingSet {
  // As the column grouped_by has it.
  std::string name;
  // For each of id_cols, whether the level has that key. It is summed over the others.
  std::vector<bool> keeps;
};

// The different levels of totals that `texts` name, and last that of the series themselves. Throws
// an Error for a name that is not one of `id_cols`.
std::vector<GroupingSet> read_grouping_sets(const std::vector<std::string>& texts,
                                            const std::vector<std::string>& id_cols);

}  // namespace ainode::udf
