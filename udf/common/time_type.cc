#include "udf/common/time_type.h"

namespace ainode::udf {

int64_t TimeType::to_wire(std::optional<int64_t> stored) const {
  constexpr int64_t kNull = INT64_MIN;
  if (!stored || *stored < lowest || *stored > highest) return kNull;
  // Rounded down, before the epoch too.
  const int64_t whole = *stored / divisor - (*stored % divisor < 0 ? 1 : 0);
  int64_t time = 0;
  const bool overflows = __builtin_mul_overflow(whole, multiplier, &time) ||
                         __builtin_add_overflow(time, epoch, &time);
  return overflows ? kNull : time;
}

std::optional<int64_t> TimeType::to_stored(int64_t wire_time) const {
  int64_t since_epoch = 0;
  int64_t stored = 0;
  if (__builtin_sub_overflow(wire_time, epoch, &since_epoch) || since_epoch % multiplier != 0 ||
      __builtin_mul_overflow(since_epoch / multiplier, divisor, &stored) || stored < lowest ||
      stored > highest) {
    return std::nullopt;
  }
  return stored;
}

}  // namespace ainode::udf
