#include "ainode/node/operations/basis.h"

#include <algorithm>

#include "ainode/forecasting/distributions/shape.h"
#include "ainode/node/operations/yardstick.h"

namespace ainode {
namespace {

// Back to back, so that every series has an error at each of the same last 24 steps.
constexpr BacktestPlan kErrorPlan{.first_back = 2, .stride = 2, .count = 12, .horizon = 2};

std::shared_ptr<Basis> basis_of(const Subject& subject, const JobSettings& settings) {
  const Window& window = *subject.window;
  auto basis = std::make_shared<Basis>(
      Basis{.bounds = window.bounds,
            .has_counts = window.has_counts,
            .has_ended = subject.history.has_ended,
            .yardstick = YardstickFinder(settings).yardstick_of(subject.history)});
  for (size_t step = 0; step < window.forecast.mean.size(); ++step)
    basis->deviations.push_back(Shape(window.forecast, step).deviation());
  if (settings.reconciliation == Reconciliation::kMintShrink)
    basis->errors.assign(kErrorPlan.count * kErrorPlan.horizon, NAN);
  return basis;
}

// From `first_slot` on, or from the series' first value if that is later.
void add_history(const RegularSeries& whole, int64_t first_slot, SeriesResult& result) {
  // An estimate in a gap could carry a later value into an earlier window.
  const Fill fill = whole.fill == Fill::kZero ? Fill::kZero : Fill::kMissing;
  const std::span<const int64_t> known = whole.value_slots;
  first_slot = std::max(first_slot,
                        fill == Fill::kZero || known.empty() ? whole.slots.front() : known.front());
  const int64_t count = whole.last_slot + 1 - first_slot;
  if (!result.basis) result.basis = std::make_shared<Basis>();
  result.basis->history_times = whole.grid().times_of(first_slot, count);
  std::vector<double>& history = result.basis->history = whole.steps(first_slot, count, fill);
  if (is_present(history.front())) return;
  const auto next = std::ranges::lower_bound(known, first_slot);
  history.front() = next == known.begin() ? 0 : whole.actual_at(*(next - 1));
}

}  // namespace

Task find_bases(const Forecaster& forecaster, Group& group, std::span<const Subject> subjects) {
  const JobSettings& settings = forecaster.settings();
  for (const Subject& subject : subjects) {
    if (subject.has_forecast()) subject.window->result.basis = basis_of(subject, settings);
  }
  if (settings.reconciliation != Reconciliation::kMintShrink) co_return;
  co_await backtest_own_past(
      forecaster, group, subjects, kErrorPlan, [&](const PastForecast& past) {
        const std::shared_ptr<Basis>& basis = subjects[past.subject].window->result.basis;
        for (size_t step = 0; basis && step < past.actual.size(); ++step) {
          basis->errors[basis->errors.size() - past.steps_back + step] =
              past.actual[step] - past.forecast.mean[step];
        }
      });
}

void add_histories(Group& group) {
  // Half of a result's room, for a time and a value at each step.
  const int64_t most_steps = kMostResultBytes / 2 / 16 / std::ssize(group.members);
  for (Member& member : group.members) {
    SeriesResult& result = member.result;
    if (!result.has_numbers() && std::ranges::none_of(result.windows, &WindowResult::has_numbers))
      continue;
    const RegularSeries& whole = member.history->whole();
    const int64_t earliest_cutoff = member.windows.front().cutoff.value_or(whole.last_slot);
    add_history(whole,
                std::max(earliest_cutoff + 1 - kMostSummedSteps, whole.last_slot + 1 - most_steps),
                result);
  }
}

}  // namespace ainode
