#include "ainode/common/interface/mistyped.h"

#include <algorithm>
#include <cctype>

#include "ainode/common/base/text.h"
#include "ainode/common/interface/interface.h"

namespace ainode::interface {
namespace {

// Removes the next name, string, comment or other character from `sql`, which is in lower case.
std::string_view take_token(std::string_view& sql) {
  const auto through = [&](std::string_view end, size_t from) {
    return std::min(sql.find(end, from), sql.size()) + end.size();
  };
  const auto is_in_name = [](unsigned char byte) {
    return byte >= 0x80 || std::isalnum(byte) != 0 || byte == '_' || byte == '.';
  };
  size_t size = std::max<size_t>(std::ranges::find_if_not(sql, is_in_name) - sql.begin(), 1);
  if (sql.starts_with("--")) size = through("\n", 2);
  if (sql.starts_with("/*")) size = through("*/", 2);
  if (sql.starts_with("$$")) size = through("$$", 2);
  if (sql.starts_with('\'') || sql.starts_with('"')) size = through(sql.substr(0, 1), 1);
  const std::string_view token = sql.substr(0, size);
  sql = trim(sql.substr(token.size()));
  return token;
}

// Null if `name` is not one of ainode's functions, or its `_rows` form in PostgreSQL.
const Function* find_function(std::string_view name) {
  if (!take_prefix(name, {"ainode."})) return nullptr;
  if (name.ends_with("_rows")) name = name.substr(0, name.rfind('_'));
  const auto found = std::ranges::find(functions(), name, &Function::name);
  return found == functions().end() ? nullptr : &*found;
}

}  // namespace

std::string name_the_nearest(std::string_view mistyped, const std::vector<std::string>& names) {
  if (names.empty()) return "";
  return formatted("; the nearest is '{}'", nearest_name(mistyped, {names.begin(), names.end()}));
}

std::optional<std::string> describe_unknown_argument(std::string_view sql) {
  const std::string lowered = lower_case(sql);
  // For each open parenthesis, the function that it calls.
  std::vector<const Function*> calls;
  std::string_view previous;
  for (std::string_view rest = trim(lowered); !rest.empty();) {
    const std::string_view token = take_token(rest);
    if (token == "(") calls.push_back(find_function(previous));
    if (token == ")" && !calls.empty()) calls.pop_back();
    previous = token;
    const bool is_named = rest.starts_with("=>") || rest.starts_with(":=");
    if (!is_named || calls.empty() || calls.back() == nullptr) continue;

    const Function& function = *calls.back();
    const std::string_view name =
        token.starts_with('"') ? token.substr(1, token.size() - 2) : token;
    std::vector<std::string> taken = {function.reads_a_table() ? "source" : "values"};
    if (name == taken[0] || std::ranges::count(function.signature(), name, &Argument::name) > 0)
      continue;
    for (const Argument& argument : arguments()) {
      if (function.takes(argument)) taken.emplace_back(argument.name);
    }
    return formatted("{} has no argument '{}'{}", function.name, shorten(name, 80),
                     name_the_nearest(name, taken));
  }
  return std::nullopt;
}

}  // namespace ainode::interface
