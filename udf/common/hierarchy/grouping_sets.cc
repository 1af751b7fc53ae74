#include "udf/common/hierarchy/grouping_sets.h"

#include <algorithm>

#include "ainode/common/base/error.h"
#include "ainode/common/interface/mistyped.h"

namespace ainode::udf {
namespace {

constexpr size_t kMostSets = 64;

// The index of the longest key that `text` starts with, up to a comma. A key may have commas too.
size_t find_first_key(std::string_view text, const std::vector<std::string>& id_cols) {
  for (size_t end = text.size(); end != std::string_view::npos && end > 0;
       end = text.rfind(',', end - 1)) {
    const auto found =
        std::ranges::find(id_cols, lower_case(trim(text.substr(0, end))), lower_case);
    if (found != id_cols.end()) return found - id_cols.begin();
  }
  const std::string name = shorten(trim(split(text, ',').front()), 80);
  fail_invalid(
      "grouping_sets has '{}', which is not one of id_cols ({}){}. Correct it, add it there, or "
      "write '' for the total of all",
      name, join(id_cols), interface::name_the_nearest(name, id_cols));
}

GroupingSet read_set(std::string_view text, const std::vector<std::string>& id_cols) {
  text = trim(text);
  // As SQL's own GROUPING SETS has it.
  if (text.starts_with('(') && text.ends_with(')')) text = trim(text.substr(1, text.size() - 2));
  std::vector<bool> keeps(id_cols.size());
  std::vector<std::string_view> names;
  while (!text.empty()) {
    const size_t key = find_first_key(text, id_cols);
    if (!keeps[key]) names.emplace_back(id_cols[key]);
    keeps[key] = true;
    const size_t comma = text.find(',', id_cols[key].size());
    text = comma == std::string_view::npos ? "" : trim(text.substr(comma + 1));
  }
  return {join(names), std::move(keeps)};
}

}  // namespace

std::vector<GroupingSet> read_grouping_sets(const std::vector<std::string>& texts,
                                            const std::vector<std::string>& id_cols) {
  if (id_cols.empty()) fail_invalid("grouping_sets needs id_cols, the keys that it sums over");
  if (texts.size() > kMostSets)
    fail_invalid("grouping_sets may have {} sets, but it has {}", kMostSets, texts.size());
  GroupingSet bottom{join(id_cols), std::vector(id_cols.size(), true)};
  std::vector<GroupingSet> sets;
  for (const std::string& text : texts) {
    GroupingSet set = read_set(text, id_cols);
    if (set.keeps == bottom.keeps) {
      bottom = std::move(set);
    } else if (std::ranges::count(sets, set.keeps, &GroupingSet::keeps) == 0) {
      sets.push_back(std::move(set));
    }
  }
  sets.push_back(std::move(bottom));
  return sets;
}

}  // namespace ainode::udf
