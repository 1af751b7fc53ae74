#include "ainode/forecasting/calendar/stretches.h"

#include <algorithm>

namespace ainode {

Stretches::Stretches(const Schedule& schedule, std::vector<Closure> closures, const Zone& zone) {
  for (const int64_t second : zone.changes())
    closures.push_back({second * kSecondUs, second * kSecondUs});
  std::ranges::sort(closures, {}, &Closure::begin);
  closures.push_back({INT64_MAX, INT64_MAX});

  int64_t begin = INT64_MIN;
  int64_t next_slot = INT64_MIN;
  for (const Closure& closure : closures) {
    Stretch stretch{begin, closure.begin, 0, next_slot};
    begin = std::max(begin, closure.end);
    if (stretch.end <= stretch.begin) continue;
    const auto first_place_from = [&](int64_t time) {
      return schedule.place_at(time + stretch.utc_offset - 1) + 1;
    };
    if (stretches_.empty()) {
      stretch.utc_offset = zone.offset_at(std::min<int64_t>(stretch.end - 1, 0));
    } else {
      stretch.utc_offset = zone.offset_at(stretch.begin);
      stretch.shift = first_place_from(stretch.begin) - next_slot;
    }
    next_slot =
        stretch.end == INT64_MAX ? INT64_MAX : first_place_from(stretch.end) - stretch.shift;
    if (next_slot > stretch.first_slot) stretches_.push_back(stretch);
  }
}

const Stretches::Stretch& Stretches::stretch_of(int64_t slot) const {
  return *(std::ranges::upper_bound(stretches_, slot, {}, &Stretch::first_slot) - 1);
}

int64_t Stretches::start_of(const Schedule& schedule, int64_t slot) const {
  const Stretch& stretch = stretch_of(slot);
  return schedule.start_of(slot + stretch.shift) - stretch.utc_offset;
}

int64_t Stretches::slot_at(const Schedule& schedule, int64_t time) const {
  const Stretch& stretch = *(std::ranges::upper_bound(stretches_, time, {}, &Stretch::begin) - 1);
  return schedule.place_at(std::min(time, stretch.end - 1) + stretch.utc_offset) - stretch.shift;
}

}  // namespace ainode
