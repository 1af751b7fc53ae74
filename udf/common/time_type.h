#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ainode::udf {

// How a database stores a time column's values as integers, and how those map to the wire's.
struct TimeType {
  // As JobOptions.time_type has it.
  std::string_view wire_name;
  // The stored values that are finite.
  int64_t lowest;
  int64_t highest;
  // wire time = stored value * multiplier / divisor + epoch
  int64_t multiplier = 1;
  int64_t divisor = 1;
  int64_t epoch = 0;

  // NULL on the wire for what has no finite time.
  int64_t to_wire(std::optional<int64_t> stored) const;
  // Nothing for a time that this type cannot hold.
  std::optional<int64_t> to_stored(int64_t wire_time) const;
};

}  // namespace ainode::udf
