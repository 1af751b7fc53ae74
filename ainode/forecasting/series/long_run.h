#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ainode/forecasting/series/jumps.h"

// What a history says of the far future. Pretrained models flatten a trend the further they look
// ahead, and keep a band that is too narrow for that distance.
namespace ainode {

// A rise or fall that has kept its pace until now: through the whole history, or through its last
// half or quarter.
struct Trend {
  // For each step.
  double slope = 0;
  // How much that slope may be off in the future.
  double deviation = 0;
  // How many of the history's last steps it covers.
  int64_t steps = 0;
  // The one move to another level that it has gone on through, as a disk fills after a cleanup.
  std::optional<Jump> shift;

  // Lifts each value to where the trend stands at the end, so that a model sees the rest alone.
  void remove_from(std::span<double> history) const;
  // How much the rise over so many steps may be off. Beyond the span that the trend has lasted, it
  // grows faster than the distance.
  double deviation_after(double ahead) const;
};

std::optional<Trend> find_steady_trend(std::span<const double> history, int64_t season);

// How far the level wanders in one step, seen as a random walk: after k steps, its deviation is
// this times the root of k. It is about 0 for a series that keeps coming back to one level.
double wander_per_step(std::span<const double> history, int64_t season);

}  // namespace ainode
