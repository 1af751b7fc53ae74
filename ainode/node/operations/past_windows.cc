#include "ainode/node/operations/past_windows.h"

#include <algorithm>
#include <list>
#include <numeric>
#include <ranges>

#include "ainode/forecasting/calendar/stride.h"

namespace ainode {
namespace {

// What happened in `whole` at each step of the horizon of `window`, or NaN.
std::vector<double> actuals_after(const RegularSeries& window, const RegularSeries& whole) {
  std::vector<double> actuals(window.horizon, NAN);
  for (int64_t step = 0; step < window.horizon; ++step) {
    const int64_t own_slot = window.last_slot + 1 + step;
    const std::optional<int64_t> time = window.grid().time_of(own_slot);
    if (!time) break;
    // The two grids may differ, and then only slots that are each other's nearest are the same.
    const int64_t slot = whole.grid().slot_of(*time, Align::kNearest);
    const std::optional<int64_t> back = whole.grid().time_of(slot);
    if (back && window.grid().slot_of(*back, Align::kNearest) == own_slot)
      actuals[step] = whole.actual_at(slot);
  }
  return actuals;
}

// Keeps what the window's forecast will be judged by.
void look_ahead(Window& window, const RegularSeries& history) {
  const RegularSeries& whole = window.member->history->whole();
  WindowResult& result = window.result;
  if (history.grid().frequency() != whole.grid().frequency()) {
    result.add_note(formatted(
        "the rows up to the cut-off have a step of {}, and all rows one of {}; freq settles it",
        history.format_step(), whole.format_step()));
  }
  result.actual = actuals_after(history, whole);
  const int64_t cutoff = window.cutoff.value_or(whole.last_slot);
  if (const auto* bad = whole.next_bad_slot(cutoff + 1);
      bad != nullptr && bad->slot - cutoff <= history.horizon) {
    result.add_note(formatted("the actual at {} is left out as {}", whole.format_slot(bad->slot),
                              name_of(bad->status)));
  }
}

// Returns the windows of all members, by their cut-offs' times.
std::vector<Window*> plan_windows(Group& group, const ChooseCutoffs& choose_cutoffs) {
  std::vector<Window*> all;
  for (Member& member : group.members) {
    if (!member.history) continue;
    bool has_grid = false;
    try {
      const RegularSeries& whole = member.history->whole();
      has_grid = true;
      const std::vector<int64_t> cutoffs = choose_cutoffs(whole);
      group.require_room_for(std::ssize(cutoffs));
      member.windows.reserve(cutoffs.size());
      for (const int64_t cutoff : cutoffs) {
        all.push_back(&member.windows.emplace_back(&member, cutoff));
        all.back()->result.cutoff = whole.grid().time_of(cutoff);
      }
    } catch (const SeriesError& error) {
      group.refuse(member, error, member.result);
      if (!has_grid) member.history.reset();
    }
  }
  std::ranges::stable_sort(all, {}, [](const Window* window) { return window->result.cutoff; });
  return all;
}

// Whether a member has a window of its own at this cut-off depends on its later rows. So the others
// are read too, as a forecast at that time would read them.
Task forecast_cutoff(const Forecaster& forecaster, Group& group, std::span<Window* const> wanted,
                     const Forecaster::OnHistory& on_history) {
  const std::optional<int64_t> time = wanted.front()->result.cutoff;
  std::list<Window> others;
  std::vector<Window*> windows;
  for (Member& member : group.members) {
    const size_t before = windows.size();
    for (; !wanted.empty() && wanted.front()->member == &member; wanted = wanted.subspan(1))
      windows.push_back(wanted.front());
    if (windows.size() > before || !member.history || !time || !forecaster.is_joint()) continue;
    const int64_t slot = member.history->whole().grid().slot_of(*time, Align::kFloor);
    windows.push_back(&others.emplace_back(&member, slot, /*only_informs=*/true));
  }
  co_await forecaster.forecast(group, std::move(windows), on_history);
}

std::vector<int64_t> backtest_cutoffs(const JobSettings& settings, const RegularSeries& whole) {
  const JobOptions& options = settings.options;
  const int64_t count = options.windows.value_or(1);
  int64_t cutoff = whole.last_slot - whole.horizon;
  if (!settings.stride) {
    std::vector<int64_t> cutoffs(count);
    for (int64_t& each : std::views::reverse(cutoffs)) {
      each = cutoff;
      cutoff -= options.stride.value_or(whole.horizon - settings.gap());
    }
    return cutoffs;
  }
  if (!whole.grid().has_dates()) {
    throw SeriesError(SeriesStatus::kIrregular,
                      "stride is a duration, but the times are not dates; give a number of steps");
  }
  // A mean month is a little longer than four weeks or thirty days.
  if (settings.stride->step_ticks() < whole.grid().frequency().step_ticks() / 8 * 7) {
    throw SeriesError(SeriesStatus::kIrregular,
                      "stride is shorter than the series' step of {}; give a longer one",
                      whole.format_step());
  }
  return slots_at_stride(whole.grid(), *settings.stride, whole.slots.front(), cutoff, count);
}

void drop_gap(Window& window, int64_t gap) {
  if (gap == 0 || window.forecast.mean.empty()) return;
  WindowResult& result = window.result;
  result.gap = gap;
  result.times.erase(result.times.begin(), result.times.begin() + gap);
  result.actual.erase(result.actual.begin(), result.actual.begin() + gap);
  drop_steps(window.forecast, gap);
}

}  // namespace

// NOLINTBEGIN(performance-unnecessary-value-param): a coroutine outlives its caller's arguments.
Task forecast_the_past(const Forecaster& forecaster, Group& group, ChooseCutoffs choose_cutoffs,
                       Forecaster::OnHistory on_history) {
  // NOLINTEND(performance-unnecessary-value-param)
  const Forecaster::OnHistory on_each = [&](Window& window, const RegularSeries& history) {
    look_ahead(window, history);
    if (on_history) on_history(window, history);
  };
  const std::vector<Window*> windows = plan_windows(group, choose_cutoffs);
  TaskQueue under_way;
  for (auto begin = windows.begin(); begin != windows.end();) {
    if (begin != windows.begin()) co_await group.rounds.turn();
    const auto end = std::find_if(begin, windows.end(), [&](const Window* window) {
      return window->result.cutoff != (*begin)->result.cutoff;
    });
    under_way.add(forecast_cutoff(forecaster, group, {begin, end}, on_each));
    begin = end;
  }
  for (const Task& task : under_way.unfinished()) co_await task;
}

Task run_backtest(const JobSettings& settings, const Forecaster& forecaster, Group& group,
                  Forecaster::OnHistory on_history) {
  const ChooseCutoffs choose_cutoffs = std::bind_front(backtest_cutoffs, std::cref(settings));
  co_await forecast_the_past(forecaster, group, choose_cutoffs, std::move(on_history));
  for (Member& member : group.members) {
    for (Window& window : member.windows) {
      std::vector<double>& actual = window.result.actual;
      if (settings.accumulates()) std::partial_sum(actual.begin(), actual.end(), actual.begin());
      drop_gap(window, settings.gap());
    }
  }
}

}  // namespace ainode
