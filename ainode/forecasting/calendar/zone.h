#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "ainode/common/base/zone_changes.h"

namespace ainode {

// A time zone; UTC by default. Times are microseconds since 1970-01-01 00:00, in UTC or on the
// zone's wall clock.
class Zone {
 public:
  // Takes an IANA name in any letter case, or an offset such as "+05:30". Throws an Error
  // otherwise.
  static Zone named(std::string_view name);
  // The same, but gives nothing for a name that it does not know.
  static std::optional<Zone> find(std::string_view name);
  // With the rules of a client's own database. Throws an Error for a table that is out of order.
  static Zone listed(ZoneChanges changes);

  int64_t to_local(int64_t utc) const;
  // A time that the clock shows twice is the first. One that it skips is moved on by the skip.
  int64_t to_utc(int64_t local) const;

  // Whether the clocks go back over this local time.
  bool shows_twice(int64_t local) const;
  // When the clocks change, in seconds since 1970 in UTC; ascending, and until 2100.
  std::span<const int64_t> changes() const;
  // The latest of those that is not after `utc`, in microseconds.
  std::optional<int64_t> last_change(int64_t utc) const;
  int64_t offset_at(int64_t utc) const;

 private:
  struct Rules;

  std::shared_ptr<const Rules> rules_;
  int64_t fixed_offset_us_ = 0;
};

// Reads "Z", "+05", "-0330" or "+05:30" as microseconds east of UTC.
std::optional<int64_t> parse_utc_offset(std::string_view text);

}  // namespace ainode
