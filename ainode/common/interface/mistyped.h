#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What every host says about a name that a user mistyped.
namespace ainode::interface {

// "; the nearest is 'units'", or nothing if there are no `names`.
std::string name_the_nearest(std::string_view mistyped, const std::vector<std::string>& names);

// Describes the first named argument in `sql` that a function of ainode does not have. DuckDB and
// PostgreSQL refuse such a call before they run any code of an extension, and do not say which name
// is wrong. This reads the text only roughly, so use it to explain an error and not to raise one.
std::optional<std::string> describe_unknown_argument(std::string_view sql);

}  // namespace ainode::interface
