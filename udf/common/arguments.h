#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ainode/common/base/zone_changes.h"
#include "gen/ainode_types.h"
#include "udf/common/hierarchy/grouping_sets.h"

namespace ainode::udf {

inline constexpr std::string_view kValuesFunction = "forecast_values";

// A value as the user wrote it, in whatever type.
struct Scalar {
  enum class Kind : uint8_t { kNull, kText, kOther };
  Kind kind = Kind::kNull;
  // The text, the number's digits, or a name for the other type.
  std::string text;
};

// A list's items, or the one value of anything else.
struct Given {
  std::vector<Scalar> items;
  bool is_list = false;
};

// What a user passed to a function. The node judges the values of `options`.
struct Arguments {
  // The columns to forecast, in the order in which a series carries them.
  std::vector<std::string> targets() const {
    return options.value_cols.empty() ? std::vector{value_col} : options.value_cols;
  }

  std::string function;
  std::string source;
  std::string time_col;
  // Empty if `options` has value_cols.
  std::string value_col;
  std::vector<std::string> id_cols;
  // Empty without grouping_sets. Otherwise `options` has their names.
  std::vector<GroupingSet> sets;
  api::JobOptions options;
};

// `given` has `source` and the named arguments that are not NULL. Throws an Error that names the
// argument at fault.
Arguments read_arguments(std::string_view function, std::map<std::string, Given> given);

// Whether a step with no row counts as 0, since the rows are events that add up.
bool sums_events(const api::JobOptions& options);

// Whether all series end together, so that the host has to find the input's latest times.
bool needs_latest_times(const api::JobOptions& options);

// Makes the node go by the host's own rules for the zone.
void set_zone_changes(const ZoneChanges& changes, api::JobOptions& options);

// In the order in which a series carries them.
std::vector<std::string> covariate_cols(const api::JobOptions& options);

}  // namespace ainode::udf
