#include "ainode/forecasting/calendar/step_change.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ainode/forecasting/calendar/spacing.h"

namespace ainode {
namespace {

// The distances between the `count` times that end at the index `last`, or between fewer.
std::vector<int64_t> distances_up_to(std::span<const int64_t> times, size_t last, size_t count) {
  return distances_of(times.first(last + 1).last(std::min(last + 1, count)));
}

}  // namespace

bool are_alike(int64_t distance, int64_t other) {
  return std::abs(distance - other) <= std::min(distance, other) / 4;
}

std::optional<StepChange> find_step_change(std::span<const int64_t> times) {
  constexpr int64_t kFewestSteps = 4;
  constexpr int64_t kLongestSetback = 32;
  if (std::ssize(times) <= 2 * kFewestSteps) return std::nullopt;
  const int64_t recent = percentile_of(distances_up_to(times, times.size() - 1, 6), 0.5);
  // The new step starts where the distances like it have their greatest lead over the others.
  size_t first = 0;
  int64_t best_lead = 0;
  int64_t lead = 0;
  for (size_t i = times.size() - 1; i > 0 && lead > best_lead - kLongestSetback; --i) {
    lead += are_alike(times[i] - times[i - 1], recent) ? 1 : -1;
    if (lead > best_lead) first = i - 1;
    best_lead = std::max(best_lead, lead);
  }
  if (best_lead < kFewestSteps || std::cmp_less(first, kFewestSteps)) return std::nullopt;

  const std::vector<int64_t> before = distances_up_to(times, first, 33);
  const int64_t former = percentile_of(before, 0.5);
  const int64_t steady =
      std::ranges::count_if(before, [&](int64_t each) { return are_alike(each, former); });
  if (are_alike(former, recent) || steady < kFewestSteps || 5 * steady < 3 * std::ssize(before))
    return std::nullopt;

  // A few missing rows make such distances too.
  if (recent > former && recent / 4 < former && best_lead < 2 * kFewestSteps) return std::nullopt;

  // It is no change if such runs have come before, as where readings are rarer each night.
  const std::vector<int64_t> earlier = distances_up_to(times, first, 4096);
  double alike = 1;
  int64_t run = 0;
  for (const int64_t distance : earlier) {
    run = are_alike(distance, recent) ? run + 1 : 0;
    alike += run > 0 ? 1 : 0;
    if (2 * run >= best_lead) return std::nullopt;
  }
  if (std::pow(alike / static_cast<double>(earlier.size() + 2), best_lead) > 1e-6)
    return std::nullopt;
  return StepChange{first, former};
}

}  // namespace ainode
