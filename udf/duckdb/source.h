#pragma once

#include <string>
#include <string_view>

namespace ainode::duck {

// What to put after FROM for a function's first argument: a query, a table or view, a file or glob,
// or a call of a table function. The text stays inside quotes whichever it is.
std::string from_clause(std::string_view source);

}  // namespace ainode::duck
