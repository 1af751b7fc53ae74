#pragma once

#include <optional>
#include <span>

#include "udf/common/hierarchy/part.h"

namespace ainode::udf {

// The bottom series under one total, at one cut-off. The total is that of the ones with a forecast,
// in its history as in its future, so that both are about the same thing.
class Total {
 public:
  // `members` are indexes into `parts`.
  Total(std::span<const Part> parts, std::span<const int32_t> members);

  // The series to forecast, or nothing if no member has a forecast. A member counts as 0 before its
  // first value and after it has ended, and its gaps are interpolated.
  std::optional<api::Series> history() const;

  // Its window before reconciliation. `own` is the result for `history()`, if there was one. With
  // `notes_late_starts`, the message tells of members that begin after the total does.
  api::SeriesResult make_window(api::SeriesResult own, size_t quantile_count,
                                bool notes_late_starts) const;

 private:
  // Such as "2 of its 40 series, such as store = 7,". `some` are not empty.
  std::string describe(std::span<const Part* const> some) const;
  api::SeriesResult make_refusal() const;
  void add_notes(api::SeriesResult& window, bool notes_late_starts) const;

  std::vector<const Part*> summed_;
  std::vector<const Part*> left_out_;
  std::vector<const Part*> yet_to_start_;
  // Of summed_.
  const Part* earliest_ = nullptr;
};

}  // namespace ainode::udf
