#include "ainode/node/jobs/group_memory.h"

#include <algorithm>

#include "ainode/common/base/memory_budget.h"
#include "ainode/forecasting/anomalies/scan.h"
#include "ainode/forecasting/distributions/shape.h"
#include "ainode/node/operations/basis.h"

namespace ainode {
namespace {

// For that many `members`, which have `rows` in all, and `recent_rows` that are not before `since`.
int64_t bytes_of_scans(const JobSettings& settings, int64_t members, int64_t rows,
                       int64_t recent_rows) {
  // How many zeros there are is known only once the series is read.
  const bool has_zeros = settings.rules.fill == Fill::kZero;
  if (has_zeros) rows = recent_rows = members * kMostPointsBack + kMostScannedPoints;
  const std::optional<int64_t>& last_n = settings.options.last_n;
  const int64_t asked = last_n ? members * std::min(*last_n, kMostScannedPoints) : recent_rows;
  const int64_t judged = std::min({asked, rows, kMostScannedPoints});
  const int64_t bytes =
      kBytesPerPoint * std::min(rows, judged + members * kMostPointsBack) + kBytesPerRow * judged;
  return has_zeros ? std::min(bytes, MemoryBudget::most_bytes(settings.limits.max_queued_bytes) / 4)
                   : bytes;
}

}  // namespace

MemoryEstimator::MemoryEstimator(const JobSettings& settings, std::span<const ChosenModel> models)
    : settings_(settings) {
  for (const ChosenModel& model : models) {
    if (!model.spec) continue;
    const Work work = model.spec->work(
        {.rows = 1 + std::ssize(settings.rules.covariate_names) + (settings.rules.holidays ? 1 : 0),
         .context_length =
             std::min(settings.options.context.value_or(INT64_MAX), model.spec->context_limit),
         .horizon = settings.most_steps(1),
         .samples = settings.model_options.samples});
    // A worker takes no more, so one that is larger is soon refused.
    most_request_bytes_ += std::min(work.input_bytes + work.output_bytes, 8 * kMiB);
  }
}

std::optional<GroupMemory> MemoryEstimator::memory_for(const SeriesGroup& group) const {
  const int64_t targets = settings_.target_count();
  int64_t rows_bytes = 0;
  int64_t recent_rows = 0;
  for (const Series& series : group.members) {
    // Each target gets its own copy of the times and the covariates.
    int64_t value_bytes = 0;
    for (const std::vector<double>& target : series.targets) value_bytes += 8 * std::ssize(target);
    rows_bytes += value_bytes + targets * (series.size_bytes() - value_bytes);
    if (const std::optional<int64_t> since = settings_.since) {
      // One earlier row may be nearest to a step that is judged.
      recent_rows +=
          1 + std::ranges::count_if(series.times, [&](int64_t time) { return time >= *since; });
    }
  }
  return memory_for(rows_bytes, std::max<int64_t>(targets * std::ssize(group.members), 1),
                    targets * recent_rows);
}

std::optional<GroupMemory> MemoryEstimator::memory_for(int64_t rows_bytes, int64_t members,
                                                       int64_t recent_rows) const {
  const int64_t most_bytes = MemoryBudget::most_bytes(settings_.limits.max_queued_bytes);
  if (rows_bytes > most_bytes) return std::nullopt;
  const int64_t steps = settings_.most_steps(members);
  int64_t windows = members * settings_.window_count();
  const int64_t scan_bytes = settings_.scans_for_anomalies()
                                 ? bytes_of_scans(settings_, members, rows_bytes / 16, recent_rows)
                                 : 0;
  if (settings_.function.has(interface::kPoints) && !settings_.scans_for_anomalies()) {
    // With `since`, a point is judged for each row, or where gaps are zeros, for each of any number
    // of steps.
    const int64_t points = settings_.rules.fill == Fill::kZero
                               ? most_bytes / 4 / settings_.window_bytes(1)
                               : recent_rows;
    windows = settings_.options.last_n ? members * *settings_.options.last_n
                                       : std::min(points, members * settings_.limits.max_windows);
  }
  // A hierarchy's histories are sent back. Zeros can make one far longer than its rows.
  const int64_t zeros = settings_.rules.fill == Fill::kZero ? members * kMostSummedSteps : 0;
  const int64_t history_bytes = settings_.has_totals() ? std::max(rows_bytes, 16 * zeros) : 0;
  const int64_t result_bytes = windows * settings_.window_bytes(steps) + history_bytes;
  // Windows are cut from a second copy, which is on its grid.
  const bool is_cut = settings_.refines() || settings_.function.has(interface::kEffects) ||
                      settings_.function.has(interface::kWindows) ||
                      settings_.function.has(interface::kPoints);
  const int64_t request_bytes =
      std::min(most_request_bytes_ * members, kMostRoundBytes + most_request_bytes_);
  // Of the window under way, and of one of its own backtests.
  const int64_t shape_bytes =
      settings_.needs_shapes() ? 2 * members * steps * 8 * int64_t{Shape::kLevels} : 0;
  const GroupMemory needed{
      members * kKiB + (is_cut ? 2 : 1) * rows_bytes + result_bytes + scan_bytes,
      rows_bytes / 2 * 3 + request_bytes + shape_bytes};
  // A result is copied on its way out.
  if (std::max(needed.held_bytes + needed.scratch_bytes, 2 * result_bytes) > most_bytes)
    return std::nullopt;
  return needed;
}

}  // namespace ainode
