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

  // The series to forecast, or nothing if every member has ended or has no forecast.
  std::optional<api::Series> history() const;

  // Its window before reconciliation. `own` is the result for `history()`, if there was one. With
  // `notes_late_starts`, the message tells of members that begin after the total does.
  api::SeriesResult make_window(api::SeriesResult own, size_t quantile_count,
                                bool notes_late_starts) const;

 private:
  // Such as "started late: 1 of 40 series (store = 7)", or empty if there are none.
  std::string note_on(std::string_view what, std::span<const Part* const> some) const;
  api::SeriesResult make_refusal() const;
  void add_notes(api::SeriesResult& window, bool notes_late_starts) const;

  std::vector<const Part*> summed_;
  std::vector<const Part*> left_out_;
  std::vector<const Part*> yet_to_start_;
  // The first of summed_ to start, and one that has not ended if there is any.
  const Part* earliest_ = nullptr;
};

}  // namespace ainode::udf
