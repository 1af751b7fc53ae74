#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ainode/forecasting/calendar/grid.h"
#include "ainode/forecasting/calendar/holidays.h"
#include "ainode/forecasting/series/input_end.h"

namespace ainode {

// A series with fewer is too_short.
inline constexpr int64_t kFewestValues = 3;
// A series that spans more slots is too_large.
inline constexpr int64_t kMostSlots = 100'000'000;

// What becomes of several rows in one slot.
enum class Duplicates : uint8_t { kError, kSum, kCount, kAvg, kMin, kMax, kFirst, kLast };
// What becomes of a slot with no value.
enum class Fill : uint8_t { kMissing, kZero, kLinear, kPrevious, kError };

// The arguments that say how to read a series.
struct SeriesRules {
  Timeline timeline;
  std::optional<Frequency> frequency;
  // Null unless the user names some.
  std::shared_ptr<const Holidays> holidays;
  Align align = Align::kNearest;
  Duplicates duplicates = Duplicates::kError;
  Fill fill = Fill::kMissing;
  // `fill` is kZero because events are summed, and not because the user said so.
  bool has_implied_zeros = false;
  // The last moment to use. Given as a date, it is the last moment of that day.
  std::optional<int64_t> as_of;
  // As it was written, so that a date is its midnight.
  int64_t as_of_stamp = 0;
  // Where summed series end if there is no `as_of`, and whether the input's rows are totals
  // already. Without it each series goes by its own rows.
  std::optional<InputEnd> input_end;
  // All series run to the end of the input, as those of a hierarchy have to.
  bool shares_end = false;
  // One of those that has long had no value has ended, and is not merely late.
  bool may_end = false;
  // The values are readings of a counter, and the series is its increase in each step.
  bool is_counter = false;
  // Asks for no corrections, neither in reading a series nor of its forecast.
  bool is_raw = false;
  // How far ahead: up to `until` if that is set.
  int64_t horizon = 0;
  std::optional<int64_t> until;
  // The first `known_covariates` of them are known in advance.
  std::vector<std::string> covariate_names;
  size_t known_covariates = 0;

  bool adds_up() const {
    return duplicates == Duplicates::kSum || duplicates == Duplicates::kCount;
  }
  // Whether a row is not read because its time is closed. Only where the user has named the
  // buckets do the events of a night or a weekend go to the bucket before.
  bool leaves_out(const Grid& grid, int64_t time) const {
    if (!grid.is_closed(time, align)) return false;
    return !frequency || !adds_up() || align != Align::kFloor || grid.is_in_a_closed_month(time);
  }
  // Whether rows are events that add up, so that a bucket with no row means that none happened.
  bool sums_events() const { return !is_raw && adds_up(); }
  // `grid` without the holidays on which a series with these distinct times is closed.
  Grid close_holidays(const Grid& grid, std::span<const int64_t> times) const {
    if (!holidays) return grid;
    const Grid open = grid.with_closed_days({});
    return open.with_closed_days(holidays->closed_days(times, open));
  }
};

}  // namespace ainode
