#pragma once

#include <cstdint>
#include <vector>

#include "ainode/forecasting/calendar/schedule.h"

namespace ainode {

// Numbers those places of a schedule that really occur. Time is cut into stretches by closures,
// such as a holiday, and by clock changes, which skip or repeat places.
class Stretches {
 public:
  // From `begin` until before `end`.
  struct Closure {
    int64_t begin = 0;
    int64_t end = 0;
  };

  // `schedule` is on the wall clock of `zone`, and all other times are in UTC. Each method must be
  // given the same schedule.
  Stretches(const Schedule& schedule, std::vector<Closure> closures, const Zone& zone);

  int64_t start_of(const Schedule& schedule, int64_t slot) const;
  // The last slot that starts at or before `time`.
  int64_t slot_at(const Schedule& schedule, int64_t time) const;
  // The first slot of the stretch that `slot` is in.
  int64_t first_beside(int64_t slot) const { return stretch_of(slot).first_slot; }

 private:
  struct Stretch {
    int64_t begin = 0;
    int64_t end = 0;
    int64_t utc_offset = 0;
    int64_t first_slot = 0;
    // A slot plus this is its place in the schedule.
    int64_t shift = 0;
  };
  const Stretch& stretch_of(int64_t slot) const;

  // Ascending. Each has a slot, and the first and the last are endless.
  std::vector<Stretch> stretches_;
};

}  // namespace ainode
