#include "ainode/common/base/units.h"

#include <array>
#include <cmath>

#include "ainode/common/base/text.h"

namespace ainode {

std::optional<int64_t> parse_bytes(std::string_view text) {
  struct Unit {
    std::string_view name;
    double bytes;
  };
  constexpr std::array<Unit, 9> kUnits = {{{"kib", 0x1p10},
                                           {"mib", 0x1p20},
                                           {"gib", 0x1p30},
                                           {"tib", 0x1p40},
                                           {"kb", 1e3},
                                           {"mb", 1e6},
                                           {"gb", 1e9},
                                           {"tb", 1e12},
                                           {"b", 1}}};
  const std::string lowered = lower_case(trim(text));
  for (const Unit& unit : kUnits) {
    if (!lowered.ends_with(unit.name)) continue;
    const auto number = parse_number(trim(lowered.substr(0, lowered.size() - unit.name.size())));
    const double bytes = number.value_or(0) * unit.bytes;
    if (bytes >= 1 && bytes < 0x1p60) return static_cast<int64_t>(bytes);
    break;
  }
  return std::nullopt;
}

std::string format_bytes(int64_t bytes) {
  const auto in_unit = [&](int64_t unit, std::string_view name) {
    const double size = static_cast<double>(bytes) / static_cast<double>(unit);
    const double precision = size < 100 ? 10 : 1;
    return formatted("{:.12g}{}", std::round(size * precision) / precision, name);
  };
  if (bytes >= kGiB) return in_unit(kGiB, "GiB");
  if (bytes >= kMiB) return in_unit(kMiB, "MiB");
  if (bytes >= kKiB) return in_unit(kKiB, "KiB");
  return formatted("{}B", bytes);
}

}  // namespace ainode
