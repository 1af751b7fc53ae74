#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ainode/forecasting/calendar/frequency.h"

// `times` are usable, ascending, distinct and not empty.
namespace ainode {

struct FoundCalendar {
  // Nothing if the times keep to none. The notes then say why, if more is known.
  std::optional<Frequency> frequency;
  // The first time of that frequency, if those before it keep to another.
  std::optional<int64_t> since;
  // What was reinterpreted or is in doubt, with the argument that settles it.
  std::vector<std::string> notes;
};

// All that the times show of their calendar: the latest step, uneven steps, dates in integers, and
// closed times. Without `finds_closed_times`, only weekends can be closed. It needs two times.
FoundCalendar infer_calendar(std::span<const int64_t> times, const Timeline& timeline,
                             bool finds_closed_times);

// For integer times and a given step that has a unit: that step with the way in which the times
// spell dates. Nothing if they spell none that are fine enough for it.
std::optional<Frequency> with_date_digits(Frequency frequency, std::span<const int64_t> times);

}  // namespace ainode
