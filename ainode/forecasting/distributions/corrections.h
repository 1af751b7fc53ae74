#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ainode/forecasting/distributions/bounds.h"
#include "ainode/forecasting/distributions/mean_guard.h"

namespace ainode {

// What a history says of one step of a long horizon, where the model itself sees too little.
struct FarStep {
  // The rise of the trend that was taken out of what the model read, and how far that may be off.
  double rise = 0;
  double trend_deviation = 0;
  // How far the history's level wanders in so many steps.
  double least_deviation = 0;
};

// What the calendar does to one step: it is multiplied by `scale`, and gains `size`, which may be
// off by `deviation`.
struct DayShift {
  int64_t step = 0;
  double scale = 1;
  double size = 0;
  double deviation = 0;
};

// What is learnt from one history to set a model's numbers right; docs/corrections.md explains
// each. Under `raw` there are only the bounds that the user gave.
struct Corrections {
  Bounds bounds;
  // The message for when `bounds.lowest` changes a number. Empty if the user gave that bound.
  std::string_view floor_note;
  bool never_falls = false;
  // Whether the floor is one that the history has kept to, so that a mean which was fitted to that
  // history allows for it already.
  bool is_floor_in_history = false;
  std::optional<MeanGuard> mean_guard;
  // One for each step, or none.
  std::vector<FarStep> far_steps;
  std::vector<DayShift> day_shifts;
  // Which of the model's steps make up the forecast, in its order. Empty for all of them.
  std::vector<int64_t> wanted_steps;
};

}  // namespace ainode
