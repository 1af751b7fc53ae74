#pragma once

#include <optional>
#include <string_view>

// Numbers as people and spreadsheets write them.
namespace ainode {

// Removes the spaces around a cell, no-break and zero-width ones too.
std::string_view trim_cell(std::string_view cell);

// Empty, NA, #N/A, null, a dash and the like.
bool is_missing_mark(std::string_view cell);

// Among numbers, also a publisher's letters for a value that is withheld, such as [c], (D) or x.
bool is_missing_number(std::string_view cell);

// Among numbers, a cell without the flag of "12 p", "12*" or "12[r]".
std::string_view without_flag(std::string_view cell);

// Reads thousands separators, currency and percent signs, a minus as a suffix or as brackets, and
// "<1" as half of its limit. `decimal_mark` is a point or a
// comma, and the other may only separate thousands.
std::optional<double> read_number(std::string_view cell, char decimal_mark);

// Whether it is a number with either decimal mark.
inline bool is_number(std::string_view cell) {
  return read_number(cell, '.') || read_number(cell, ',');
}

}  // namespace ainode
