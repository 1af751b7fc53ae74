#include "ainode/node/jobs/series_task.h"

#include <algorithm>

#include "ainode/forecasting/baselines/seasonal_naive.h"
#include "ainode/forecasting/calendar/time_text.h"
#include "ainode/forecasting/series/regularize.h"
#include "ainode/forecasting/series/windows.h"
#include "ainode/node/jobs/input_notes.h"

namespace ainode {

SeriesTask::SeriesTask(const ForecastPlan& plan, const Series& series, int64_t index)
    : plan_(plan) {
  constexpr size_t kLongestKey = 200;
  key_ = series.key.empty() ? formatted("number {}", index + 1) : shorten(series.key, kLongestKey);
  result_.index = index;
  try {
    if (const int64_t most = plan_.settings().limits.max_points; std::ssize(series.times) > most) {
      throw SeriesError(SeriesStatus::kTooLarge,
                        "the series has {} rows, above the node's limit of {}; filter out the "
                        "oldest, or raise max_points under [limits]{}",
                        series.times.size(), most, kInTheConfig);
    }
    if (!plan_.memory_for(series.size_bytes())) {
      throw SeriesError(
          SeriesStatus::kTooLarge,
          "the series takes {}, and with its working copies and results more than the node may "
          "hold; filter out its oldest rows, or raise max_queued_memory under [limits]{}",
          format_bytes(series.size_bytes()), kInTheConfig);
    }
    series_ = sort_rows(series, plan_.settings().rules);
    operation() == Operation::kInspect ? inspect() : plan_windows();
  } catch (const SeriesError& error) {
    refuse(error, result_);
  }
}

void SeriesTask::plan_windows() {
  if (operation() == Operation::kForecast) {
    windows_.resize(1);
    return;
  }
  const JobSettings& settings = plan_.settings();
  const RegularSeries& whole = whole_.emplace(regularize(series_, settings.rules));
  const std::vector<int64_t> cutoffs =
      operation() == Operation::kDetectAnomalies
          ? point_cutoffs(whole, settings.last_n, settings.since, settings.limits.max_windows)
          : backtest_cutoffs(whole, settings.windows, settings.stride);
  windows_.reserve(cutoffs.size());
  for (const int64_t cutoff : cutoffs)
    windows_.push_back({cutoff, {.cutoff = whole.grid.time_of(cutoff)}});
}

void SeriesTask::inspect() {
  const SeriesRules& rules = plan_.settings().rules;
  std::optional<RegularSeries> series;
  try {
    series = regularize(series_, rules);
    if (!series->is_irregular) result_.freq = series->format_step();
    series->require_sound();
    result_.add_note(plan_.settings().note);
    note_rows(*series, rules, result_);
  } catch (const SeriesError& error) {
    refuse(error, result_);
  }
  result_.summary =
      series && !series->is_irregular ? summarize(*series) : summarize(series_, rules.as_of);
}

RegularSeries SeriesTask::history_of(const Window& window, const SeriesRules& rules) const {
  return whole_ ? regularize_at(series_, rules, *whole_, window.cutoff)
                : regularize(series_, rules);
}

std::optional<NumberedRequest> SeriesTask::start_window() {
  const auto number = static_cast<int64_t>(started_++);
  Window& window = windows_[number];
  std::optional<Request> request;
  try {
    const RegularSeries history = history_of(window, plan_.settings().rules);
    request = plan_.prepare(history, window.corrections, window.forecast);
    look_ahead(history, window);
  } catch (const SeriesError& error) {
    recover(error, window);
  }
  if (!has_window_to_start() && plan_.settings().on_error != OnError::kFallback) series_ = {};
  if (request) return NumberedRequest{number, std::move(*request)};
  ++finished_;
  return std::nullopt;
}

// Keeps what the window's forecast will be judged by.
void SeriesTask::look_ahead(const RegularSeries& history, Window& window) const {
  if (!whole_) return;
  if (history.grid.frequency() != whole_->grid.frequency()) {
    window.forecast.add_note(formatted(
        "the rows up to the cut-off have a step of {}, and all rows one of {}; freq settles it",
        history.format_step(), whole_->format_step()));
  }
  if (operation() == Operation::kDetectAnomalies) return;
  window.actual = actuals_after(history, *whole_);
  const auto bad = whole_->bad_slots.upper_bound(window.cutoff);
  if (bad != whole_->bad_slots.end() && bad->first - window.cutoff <= history.horizon) {
    window.forecast.add_note(formatted("the actual at {} is left out as {}",
                                       whole_->format_slot(bad->first), name_of(bad->second)));
  }
  if (operation() != Operation::kEvaluate) return;
  const std::vector<double> past = history.history(kBaselineContext);
  window.baseline = seasonal_naive(past, plan_.season_of(history), history.horizon).centres;
  window.scale = error_scale(past, plan_.season_of(history));
}

void SeriesTask::finish_window(int64_t number, const Answer& answer) {
  Window& window = windows_[number];
  try {
    if (answer.kind != Answer::Kind::kPredicted) {
      throw SeriesError(
          answer.kind == Answer::Kind::kTooLarge ? SeriesStatus::kTooLarge : SeriesStatus::kFailed,
          "{}", answer.reason);
    }
    plan_.finish(answer.prediction, window.corrections, window.forecast);
  } catch (const SeriesError& error) {
    recover(error, window);
  }
  ++finished_;
}

std::optional<SeriesResult> SeriesTask::partial_result(const Prediction& so_far) const {
  SeriesResult partial{windows_.front().forecast, result_.index};
  try {
    plan_.finish_partly(so_far, windows_.front().corrections, partial);
  } catch (const SeriesError&) {
    return std::nullopt;  // Its final result will say why.
  }
  return partial;
}

void SeriesTask::recover(const SeriesError& error, Window& window) const {
  if (plan_.settings().on_error != OnError::kFallback) {
    refuse(error, window.forecast);
    return;
  }
  SeriesRules rules = plan_.settings().rules;
  if (rules.duplicates == Duplicates::kError) rules.duplicates = Duplicates::kAvg;
  try {
    const RegularSeries history = history_of(window, rules);
    plan_.fall_back(history, error, window.forecast);
    look_ahead(history, window);
  } catch (const SeriesError&) {
    refuse(error, window.forecast);
    if (error.status() == SeriesStatus::kTooShort && !rules.frequency) {
      window.forecast.add_note("a fallback needs two times, or one and freq");
    }
  }
}

void SeriesTask::refuse(const SeriesError& error, Forecast& forecast) const {
  if (plan_.settings().on_error == OnError::kFail) {
    const TimeType type = plan_.settings().rules.timeline.type;
    fail(
        ErrorCode::kBadSeries, "series {} is {}{}: {}", key_, name_of(error.status()),
        forecast.cutoff ? formatted(" at the cut-off {}", format_time(*forecast.cutoff, type)) : "",
        error.what());
  }
  forecast.refuse(error);
}

SeriesResult SeriesTask::take_result() {
  if (windows_.empty()) return std::move(result_);
  if (operation() == Operation::kBacktest) {
    conclude_backtest();
  } else if (operation() == Operation::kEvaluate) {
    conclude_evaluation();
  } else if (operation() == Operation::kDetectAnomalies) {
    conclude_anomalies();
  } else {
    static_cast<Forecast&>(result_) = std::move(windows_.front().forecast);
  }
  return std::move(result_);
}

void SeriesTask::conclude_backtest() {
  for (Window& window : windows_) {
    if (window.forecast.has_numbers()) window.forecast.actual = std::move(window.actual);
    result_.windows.push_back(std::move(window.forecast));
  }
}

void SeriesTask::conclude_evaluation() {
  std::vector<ScoredWindow> scored;
  const Forecast* last_refused = nullptr;
  const Forecast* last_noted = nullptr;
  size_t fallbacks = 0;
  for (const Window& window : windows_) {
    const Forecast& forecast = window.forecast;
    if (!forecast.has_numbers()) {
      last_refused = &forecast;
      continue;
    }
    scored.push_back({window.actual, forecast.forecast, forecast.mean, forecast.lower,
                      forecast.upper, forecast.quantiles, window.baseline, window.scale});
    // A fallback's note matters most.
    if (!forecast.message.empty() && forecast.status >= result_.status) last_noted = &forecast;
    result_.status = std::max(result_.status, forecast.status);
    fallbacks += forecast.status == SeriesStatus::kFallback ? 1 : 0;
  }
  const Scores& scores = result_.scores.emplace(score_windows(scored));
  if (last_refused != nullptr && scored.empty()) {
    result_.status = last_refused->status;
    result_.message = last_refused->message;
    return;
  }
  if (scores.points == 0) {
    refuse(SeriesError(SeriesStatus::kNoData, "no window has an actual value to score"), result_);
    return;
  }
  note_unscored_windows(last_refused);
  if (last_noted == nullptr) return;
  if (fallbacks == scored.size()) {
    result_.model = last_noted->model;
  } else if (fallbacks > 0) {
    result_.add_note(
        formatted("{} of {} windows are by {}", fallbacks, scored.size(), last_noted->model));
  }
  result_.add_note(last_noted->message);
}

void SeriesTask::note_unscored_windows(const Forecast* last_refused) {
  int64_t refused = 0;
  int64_t without_actual = 0;
  int64_t without_scale = 0;
  for (const Window& window : windows_) {
    if (!window.forecast.has_numbers()) {
      ++refused;
    } else if (std::ranges::none_of(window.actual, is_present)) {
      ++without_actual;
    } else if (const bool has_scale = window.scale.mean_absolute > 0; !has_scale) {
      ++without_scale;
    }
  }
  const auto note = [&](int64_t count, const std::string& what) {
    if (count > 0) result_.add_note(formatted("{} of {} windows {}", count, windows_.size(), what));
  };
  if (last_refused != nullptr) {
    note(refused, formatted("are left out, the last as {}: {}", name_of(last_refused->status),
                            last_refused->message));
  }
  note(without_actual, "are left out, since they have no actual value");
  note(without_scale, "are left out of mase and rmsse, since their history has a scale of 0");
}

void SeriesTask::conclude_anomalies() {
  AINODE_ASSERT(whole_.has_value());
  for (Window& window : windows_) {
    Forecast& point = window.forecast;
    const int64_t slot = window.cutoff + 1;
    if (const auto bad = whole_->bad_slots.find(slot); bad != whole_->bad_slots.end()) {
      refuse(SeriesError(bad->second, "{}",
                         bad->second == SeriesStatus::kBadValue
                             ? "the value is infinite; replace it with NULL"
                             : "the rows of this step differ; set duplicates"),
             point);
    }
    if (point.has_numbers() && whole_->grid.slot_of(point.times[0], Align::kNearest) != slot) {
      refuse(
          SeriesError(SeriesStatus::kIrregular,
                      "the point is off the step of the rows before it, {}; give freq", point.freq),
          point);
    }
    point.times = {whole_->grid.time_of(slot).value_or(0)};
    point.actual = {whole_->actual_at(slot)};
    if (point.has_numbers()) {
      point.score = {
          anomaly_score(point.actual[0], point.forecast[0], point.lower[0], point.upper[0])};
    }
    result_.windows.push_back(std::move(point));
  }
}

int64_t SeriesTask::size_bytes() const {
  const JobSettings& settings = plan_.settings();
  int64_t steps = settings.most_steps();
  if (settings.rules.until && started_ > 0) steps = std::ssize(windows_.front().forecast.times);
  // The whole series on its grid is about as large as its rows were.
  const int64_t slot_bytes = 16 + 8 * std::ssize(settings.rules.covariate_names);
  return kKiB + series_.rows.size_bytes() + (whole_ ? slot_bytes * std::ssize(whole_->slots) : 0) +
         std::ssize(windows_) * settings.window_bytes(steps);
}

}  // namespace ainode
