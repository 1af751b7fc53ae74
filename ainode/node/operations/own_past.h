#pragma once

#include <functional>
#include <span>
#include <vector>

#include "ainode/node/operations/forecaster.h"

// Backtests within the history of a window, which show how its forecast is likely to err. They read
// nothing after the window's cut-off, so a backtest of the call repeats them at each of its own.
namespace ainode {

// A window whose forecast is to be refined, or that informs the others of its group.
struct Subject {
  int64_t length() const { return history.last_slot + 1 - history.slots.front(); }
  bool has_forecast() const { return !window->forecast.mean.empty(); }

  Window* window;
  RegularSeries history;
};

// `count` cut-offs, of which the latest is `first_back` steps before the end of the history.
struct BacktestPlan {
  int64_t first_back = 1;
  int64_t stride = 1;
  int64_t count = 0;
  // 0 for each subject's own.
  int64_t horizon = 0;
};

// One backtest of one subject.
struct PastForecast {
  // Its index.
  size_t subject;
  int64_t steps_back;
  const Forecast& forecast;
  // Of the first steps, as far as the history reaches.
  std::vector<double> actual;
};

// The members of a group go back by the same steps, so that a joint model can read them together.
// A backtest that fails is passed over.
Task backtest_own_past(const Forecaster& forecaster, Group& group,
                       std::span<const Subject> subjects, BacktestPlan plan,
                       std::function<void(PastForecast)> on_forecast);

// `subjects` are not empty.
const Subject& longest_of(std::span<const Subject> subjects);

}  // namespace ainode
