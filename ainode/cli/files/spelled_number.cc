#include "ainode/cli/files/spelled_number.h"

#include <algorithm>
#include <string>

#include "ainode/common/base/text.h"

namespace ainode {
namespace {

using Words = std::initializer_list<std::string_view>;

bool take_suffix(std::string_view& text, Words words) {
  const auto* found = std::ranges::find_if(words, [&](auto word) { return text.ends_with(word); });
  if (found != words.end()) text.remove_suffix(found->size());
  return found != words.end();
}

// `words` are in lower case, each between spaces.
bool is_one_of(std::string_view cell, std::string_view words) {
  return cell.find(' ') == std::string_view::npos &&
         words.find(' ' + lower_case(cell) + ' ') != std::string_view::npos;
}

// Takes one of the words off either end, with the spaces beside it.
bool take_affix(std::string_view& text, Words words) {
  const bool found = take_prefix(text, words) || take_suffix(text, words);
  text = trim_cell(text);
  return found;
}

// Takes the whole part off the front, and returns its digits. Groups have three digits; in India
// all but the last have two.
std::optional<std::string> take_whole_part(std::string_view& text, char decimal_mark) {
  std::string digits(take_digits(text));
  const bool can_be_grouped = !digits.empty() && digits.size() <= 3 && digits.front() != '0';
  size_t last_group = 3;
  while (take_prefix(
      text, {decimal_mark == '.' ? "," : ".", " ", "\u00a0", "\u202f", "\u2009", "'", "\u2019"})) {
    const std::string_view group = take_digits(text);
    last_group = group.size();
    if (!can_be_grouped || last_group < 2 || last_group > 3) return std::nullopt;
    digits += group;
  }
  return last_group == 3 ? std::optional(digits) : std::nullopt;
}

}  // namespace

std::string_view trim_cell(std::string_view cell) {
  const Words spaces = {"\u00a0", "\u202f", "\u200b", "\ufeff", "\u3000"};
  cell = trim(cell);
  const auto is_ascii = [](char byte) { return (byte & 0x80) == 0; };
  if (cell.empty() || (is_ascii(cell.front()) && is_ascii(cell.back()))) return cell;
  while (take_prefix(cell, spaces) || take_suffix(cell, spaces)) cell = trim(cell);
  return cell;
}

bool is_missing_mark(std::string_view cell) {
  if (!cell.empty() && cell.front() >= '0' && cell.front() <= '9') return false;
  // Only such marks, or a spreadsheet's error.
  if (cell.find_first_not_of("-.*:?\u2013\u2014\u2026") == std::string_view::npos ||
      (cell.starts_with('#') && cell.ends_with('!')))
    return true;
  return is_one_of(cell, " na n/a n.a. #n/a #na <na> nan nat null none nil missing \\n ");
}

bool is_missing_number(std::string_view cell) {
  if (cell.find_first_of("0123456789") != std::string_view::npos) return is_missing_mark(cell);
  return is_missing_mark(cell) || cell.find_first_of("[(:") == 0 ||
         is_one_of(cell, " x c f m s w z nd nm np n/e suppressed ") ||
         take_prefix(cell, {"No ", "Not ", "no ", "not "});
}

std::string_view without_flag(std::string_view cell) {
  // Of rain, a trace.
  if (cell == "T") return "0";
  const size_t end = cell.find_last_of("0123456789") + 1;
  if (end == 0 || end == cell.size()) return cell;
  std::string_view flag = trim(cell.substr(end));
  if (flag.size() == 3 && (flag.front() == '(' || flag.front() == '[')) flag = flag.substr(1, 1);
  return flag.size() <= 3 && flag.find_first_not_of("*bdeEpPrRu") == std::string_view::npos
             ? cell.substr(0, end)
             : cell;
}

std::optional<double> read_number(std::string_view cell, char decimal_mark) {
  if (decimal_mark == '.' || cell.find('.') == std::string_view::npos) {
    if (const std::optional<double> plain = parse_number(cell)) return plain;
  }
  const Words signs = {"R$",     "$",      "kr.",    "kr",     "z\u0142", "K\u010d",
                       "\u20bd", "\u20ac", "\u00a3", "\u00a5", "\u20b9",  "USD",
                       "EUR",    "GBP",    "CHF",    "%"};
  // A spreadsheet's mark of a number kept as text.
  take_prefix(cell, {"'"});
  const double share = take_prefix(cell, {"<=", "<", "\u2264"}) ? 0.5 : 1;
  take_prefix(cell, {">=", ">", "\u2265"});
  const bool has_sign = take_affix(cell, signs);
  // Zero, in a spreadsheet's accounting format.
  if (has_sign && cell == "-") return 0;
  bool is_negative = cell.starts_with('(') && cell.ends_with(')');
  if (is_negative) {
    cell = cell.substr(1, cell.size() - 2);
  } else if (!take_prefix(cell, {"+"})) {
    is_negative = take_affix(cell, {"-", "\u2212", "\u2013"});
  }
  take_affix(cell, signs);

  std::optional<std::string> plain = take_whole_part(cell, decimal_mark);
  if (!plain) return std::nullopt;
  if (take_prefix(cell, {{&decimal_mark, 1}})) *plain += formatted(".{}", take_digits(cell));
  if (!cell.empty() && cell.front() != 'e' && cell.front() != 'E') return std::nullopt;
  const std::optional<double> number = parse_number(*plain + std::string(cell));
  return number ? std::optional(*number * (is_negative ? -1 : share)) : std::nullopt;
}

}  // namespace ainode
