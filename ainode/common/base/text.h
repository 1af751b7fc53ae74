#pragma once

#include <cstdint>
#include <format>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ainode {

std::string vformat_text(std::string_view pattern, std::format_args arguments);

// std::format, with its machinery compiled once. Calling that directly costs each file seconds.
template <typename... Arguments>
std::string formatted(std::format_string<const Arguments&...> pattern,
                      const Arguments&... arguments) {
  return vformat_text(pattern.get(), std::make_format_args(arguments...));
}

template <typename Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  std::string out;
  std::string_view before;
  for (const auto& item : items) {
    out += formatted("{}{}", before, item);
    before = separator;
  }
  return out;
}

// "1 row", "2 rows"
inline std::string counted(int64_t count, std::string_view noun) {
  return formatted("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// Whether it is safe in a path or a URL: an ASCII letter or digit, then any of those, ".", "_" or
// "-".
bool is_plain_name(std::string_view text);

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

// The first `most_bytes` and an ellipsis, cut between UTF-8 characters.
std::string shorten(std::string_view text, size_t most_bytes);

// Removes the leading digits of `text`, and returns them.
std::string_view take_digits(std::string_view& text);

// Removes the first of `words` that `text` starts with, and returns whether there was one.
bool take_prefix(std::string_view& text, std::initializer_list<std::string_view> words);

// Puts `mark` around the text and doubles each `mark` inside it, as SQL and CSV quote.
std::string quote(std::string_view text, char mark);
inline std::string sql_name(std::string_view text) { return quote(text, '"'); }
inline std::string sql_text(std::string_view text) { return quote(text, '\''); }

// Hexadecimal, with two lower-case digits for each byte.
std::string to_hex(std::string_view bytes);
std::string from_hex(std::string_view digits);

// These return nothing unless the whole text is a number.
std::optional<int64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);

// How many characters must be added, dropped or replaced.
size_t edit_distance(std::string_view from, std::string_view to);
// The valid name with the fewest edits from `name`. `valid` is not empty.
std::string_view nearest_name(std::string_view name, const std::vector<std::string_view>& valid);

}  // namespace ainode
