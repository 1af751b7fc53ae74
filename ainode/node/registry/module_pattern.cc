#include "ainode/node/registry/module_pattern.h"

#include <cctype>
#include <regex>

#include "ainode/common/base/text.h"

namespace ainode {
namespace {

// A count such as {2} or {1,3}, from after its opening brace. Each repeat is a copy of the
// pattern's part, so only one digit is allowed.
bool is_small_count(std::string_view text) {
  if (take_digits(text).size() != 1) return false;
  if (take_prefix(text, {","}) && take_digits(text).size() > 1) return false;
  return text.starts_with('}');
}

bool is_among(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

// From after the backslash: a mark that stands for itself, or a class such as \d.
bool is_simple_escape(std::string_view text) {
  return !text.empty() &&
         (std::ispunct(static_cast<unsigned char>(text[0])) != 0 || is_among(text[0], "dDwWsS"));
}

// For text that does not begin with an escape. `last` is the character before it.
bool begins_simply(std::string_view text, char last) {
  if (take_prefix(text, {"(?"})) return text.starts_with(':');
  if (take_prefix(text, {"[]", "[^]", "[[", "[:"})) return false;
  if (is_among(text[0], "*+{") && is_among(last, "*+?}")) return false;
  return text[0] != '{' || (last != ')' && is_small_count(text.substr(1)));
}

// Whether Python and ECMAScript read the pattern alike, and it can be matched with no backtracking.
bool is_simple_pattern(std::string_view rest) {
  // A space, if the last character was escaped.
  char last = ' ';
  for (; !rest.empty(); rest.remove_prefix(1)) {
    const bool is_escaped = take_prefix(rest, {"\\"});
    if (is_escaped ? !is_simple_escape(rest) : !begins_simply(rest, last)) return false;
    last = is_escaped ? ' ' : rest[0];
  }
  return true;
}

}  // namespace

struct ModulePattern::Compiled {
  std::regex expression;
};

std::optional<ModulePattern> ModulePattern::parse(const std::string& pattern) {
  // The library compiles by recursion.
  constexpr size_t kLongestPattern = 512;
  if (pattern.size() > kLongestPattern || !is_simple_pattern(pattern)) return std::nullopt;
  try {
    // Alone first, since a stray parenthesis could pair with one of those around it.
    std::regex expression(pattern);
    // With __polynomial, libstdc++ follows all alternatives at once, and never backtracks.
    expression.assign(formatted(R"((.*\.)?({}))", pattern), std::regex::ECMAScript |
                                                                std::regex::nosubs |
                                                                std::regex_constants::__polynomial);
    return ModulePattern(std::make_shared<Compiled>(std::move(expression)));
  } catch (const std::regex_error&) {
    return std::nullopt;
  }
}

bool ModulePattern::matches(const std::string& module) const {
  return std::regex_match(module, compiled_->expression);
}

}  // namespace ainode
