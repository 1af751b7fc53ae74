#include "ainode/common/base/table.h"

#include <algorithm>
#include <cmath>

#include "ainode/common/base/text.h"

namespace ainode {
namespace {

// In a terminal's columns, roughly: from U+3000 on, most characters take two.
size_t width_of(std::string_view text) {
  size_t width = 0;
  for (const unsigned char byte : text) {
    if ((byte & 0xc0) != 0x80) width += byte >= 0xe3 ? 2 : 1;
  }
  return width;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    // U+0080 to U+009F.
    const bool is_high_control =
        byte == 0xc2 && i + 1 < text.size() && (text[i + 1] & 0xe0) == 0x80;
    shown += byte < 0x20 || byte == 0x7f || is_high_control ? ' ' : text[i];
    if (is_high_control) ++i;
  }
  return shown;
}

std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         size_t first_number_column) {
  std::vector<size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      const bool is_last = i + 1 == row.size();
      if (i >= first_number_column) text += padding;
      text += printable(row[i]);
      if (i < first_number_column && !is_last) text += padding;
      text += is_last ? "\n" : "  ";
    }
  }
  return text;
}

std::string format_to_step(double number, double step) {
  const int decimals =
      step > 0 && step < 1 ? static_cast<int>(std::ceil(-std::log10(step) - 1e-6)) : 0;
  if (decimals > 9 || std::abs(number) >= 1e15) return formatted("{:.6g}", number);
  return formatted("{:.{}f}", number + 0.0, decimals);
}

}  // namespace ainode
