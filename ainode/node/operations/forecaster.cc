#include "ainode/node/operations/forecaster.h"

#include <algorithm>
#include <ranges>

#include "ainode/common/base/error.h"
#include "ainode/forecasting/distributions/shape.h"
#include "ainode/node/operations/auto_ensemble.h"
#include "ainode/node/operations/input_notes.h"
#include "ainode/node/operations/refine.h"
#include "ainode/node/registry/built_in.h"

namespace ainode {
namespace {

void require_interval_of(std::string_view id, Output output, const JobSettings& settings,
                         std::string_view purpose) {
  const bool is_one_sample = output == Output::kSamples && settings.model_options.samples == 1;
  if (output != Output::kPoint && !is_one_sample) return;
  fail_invalid("{} needs an interval, and the model '{}' gives none{}; use 'chronos-2'", purpose,
               id, is_one_sample ? " from one sample" : "");
}

void find_closed_steps(const RegularSeries& series, Window& window) {
  Weekdays closed = window.member->closed_weekdays;
  // At an earlier cut-off, it may still have been open then.
  for (int64_t slot = series.last_slot; closed != 0 && slot > series.last_slot - 7; --slot) {
    if (std::abs(series.actual_at(slot)) > 0)
      closed &= ~(1U << weekday_of(series.grid().day_of(slot)));
  }
  if (closed == 0) return;
  window.result.add_note(
      "it has no rows on some weekdays that other series have, so those count as 0");
  for (int64_t step = 0; step < series.horizon; ++step) {
    if (has_member(closed, weekday_of(series.grid().day_of(series.last_slot + 1 + step))))
      window.closed_steps.push_back(step);
  }
}

std::vector<double> levels_of(const JobSettings& settings) {
  const double level = settings.options.level.value_or(kUsualLevel);
  std::vector<double> levels = {0.5, (1 - level) / 2, (1 + level) / 2};
  const std::span<const double> further =
      settings.is_scored() ? std::span<const double>(kDeciles) : settings.options.quantiles;
  levels.insert(levels.end(), further.begin(), further.end());
  return levels;
}

}  // namespace

void require_suitable(const JobSettings& settings, std::span<const CatalogueEntry> models) {
  for (const CatalogueEntry& model : models) {
    if (settings.function.has(interface::kPoints) && settings.options.level)
      require_interval_of(model.id, model.traits.output, settings, "detect_anomalies with a level");
    if (models.size() > 1)
      require_interval_of(model.id, model.traits.output, settings, "an average of models");
    if (settings.calibrates())
      require_interval_of(model.id, model.traits.output, settings, "calibrate");
    if (models.size() > 1 && model.kind == CatalogueEntry::Kind::kAuto)
      fail_invalid("auto chooses its own models, so it cannot be averaged; name it alone");
  }
  if (std::ranges::any_of(models, &ModelTraits::takes_covariates, &CatalogueEntry::traits)) return;
  const std::string ids = join(models | std::views::transform(&CatalogueEntry::id), ",");
  if (!settings.rules.covariate_names.empty()) {
    fail_invalid(
        "the model '{}' takes no covariates; leave out future_covariate_cols and "
        "past_covariate_cols, or use 'chronos-2'",
        ids);
  }
  if (settings.function.has(interface::kEffects))
    fail_invalid("the model '{}' reads no holidays, so they have no effect; use 'chronos-2'", ids);
  if (!settings.options.group_cols.empty()) {
    fail_invalid(
        "the model '{}' forecasts each series alone; leave out group_cols, or use 'chronos-2'",
        ids);
  }
}

Forecaster::Forecaster(const JobSettings& settings, const std::vector<ChosenModel>& models)
    : settings_(settings), levels_(levels_of(settings)) {
  std::vector<double> levels = levels_;
  if (settings.needs_shapes())
    levels.insert(levels.end(), Shape::levels().begin(), Shape::levels().end());
  if (models.front().is_for_auto) {
    ensemble_ = std::make_shared<AutoEnsemble>(settings, models, std::move(levels));
  } else {
    ensemble_ = std::make_shared<Ensemble>(settings, models, levels);
  }
  models_ = ensemble_->models();
  check_options();
}

// An option has to matter to one of the models.
void Forecaster::check_options() const {
  std::vector<std::string> ids;
  std::vector<std::string> taken;
  for (const ModelAdapter& adapter : models_) {
    ids.push_back(adapter.model().id);
    for (std::string& key : option_keys(ids.back(), adapter.model().spec.get())) {
      if (std::ranges::count(taken, key) == 0) taken.push_back(std::move(key));
    }
  }
  if (models_.front().model().is_for_auto) {
    ids = {std::string(kAuto)};
    taken = option_keys(kAuto, nullptr);
  }
  for (const std::string& key : settings_.model_options.keys) {
    if (std::ranges::count(taken, key) > 0) continue;
    fail_invalid("options has '{}', but the model '{}' takes only {}", key, join(ids, ","),
                 join(taken));
  }
}

Task Forecaster::forecast(Group& group, std::vector<Window*> windows, OnHistory on_history) const {
  return settings_.refines()
             ? forecast_and_refine(*this, group, std::move(windows), std::move(on_history))
             : forecast_plainly(group, std::move(windows), std::move(on_history));
}

// NOLINTBEGIN(performance-unnecessary-value-param): a coroutine outlives its caller's arguments.
Task Forecaster::forecast_plainly(Group& group, std::vector<Window*> windows,
                                  OnHistory on_history) const {
  // NOLINTEND(performance-unnecessary-value-param)
  for (std::span<Window* const> left = windows; !left.empty();) {
    if (left.size() < windows.size()) co_await group.rounds.turn();
    // [window][model]
    std::vector<std::vector<Attempt>> attempts;
    for (int64_t bytes = 0; attempts.size() < left.size() && bytes < kMostRoundBytes;) {
      attempts.push_back(prepare(group, *left[attempts.size()], on_history));
      if (windows.size() > 1) bytes += request_bytes(attempts.back());
    }

    const auto round = std::make_shared<Round>();
    const std::vector<std::vector<WindowAttempt>> sets =
        add_asks(group, left, attempts, attempts.size() < windows.size(), *round);
    if (models_.size() == 1 && !group.is_explicit() && settings_.options.value_cols.empty() &&
        !settings_.refines()) {
      round->on_partial = [&](Prediction so_far) {
        show_partial(group, sets[0][0], std::move(so_far));
      };
    }
    co_await group.rounds.ask(round);

    for (size_t i = 0; i < sets.size(); ++i) finish(round->asks[i], sets[i]);
    for (size_t i = 0; i < attempts.size(); ++i) {
      if (!attempts[i].empty() && !left[i]->only_informs)
        combine(group, *left[i], attempts[i], on_history);
    }
    left = left.subspan(attempts.size());
  }
}

std::vector<std::vector<WindowAttempt>> Forecaster::add_asks(
    const Group& group, std::span<Window* const> windows, std::span<std::vector<Attempt>> attempts,
    bool are_a_part, Round& round) const {
  std::vector<std::vector<WindowAttempt>> sets;
  for (size_t model = 0; model < models_.size(); ++model) {
    std::vector<WindowAttempt> waiting;
    for (size_t i = 0; i < attempts.size(); ++i) {
      if (!attempts[i].empty() && attempts[i][model].needs_a_worker())
        waiting.push_back({windows[i], &attempts[i][model]});
    }
    for (std::vector<WindowAttempt>& set :
         find_joint_sets(models_[model], group, std::move(waiting), are_a_part)) {
      round.asks.push_back({model, take_joint_request(set)});
      sets.push_back(std::move(set));
    }
  }
  return sets;
}

int64_t Forecaster::request_bytes(std::span<const Attempt> attempts) const {
  int64_t bytes = 0;
  for (size_t model = 0; model < attempts.size(); ++model) {
    if (!attempts[model].needs_a_worker()) continue;
    const Work work = models_[model].model().spec->work(attempts[model].request.shape);
    bytes += work.input_bytes + work.output_bytes;
  }
  return bytes;
}

std::vector<Attempt> Forecaster::prepare(const Group& group, Window& window,
                                         const OnHistory& on_history) const {
  std::vector<Attempt> attempts;
  WindowResult& result = window.result;
  try {
    const RegularSeries series = window.history(settings_.rules.duplicates);
    if (!series.is_irregular) result.freq = series.format_step();
    series.require_sound();
    add_times(group, series, result);
    result.add_note(settings_.note);
    find_closed_steps(series, window);
    note_rows(series, settings_.rules, result);
    if (series.has_ended) {
      forecast_zero(series, window);
    } else {
      attempts = ensemble_->prepare(group, series, window);
    }
    if (on_history && !window.only_informs) on_history(window, series);
  } catch (const SeriesError& error) {
    if (!window.only_informs) recover(group, window, error, on_history);
  }
  return attempts;
}

void Forecaster::add_times(const Group& group, const RegularSeries& series,
                           WindowResult& result) const {
  if (series.horizon < 1) {
    throw SeriesError(SeriesStatus::kNoData,
                      "no step lies between the series' end, {}, and until; give a later until, or "
                      "an earlier as_of",
                      series.format_slot(series.last_slot));
  }
  if (const int64_t most = settings_.most_steps(std::ssize(group.members)); series.horizon > most) {
    throw SeriesError(
        SeriesStatus::kTooLarge,
        "until is {} steps of {} ahead, and {} is {}; give an earlier until", series.horizon,
        result.freq,
        most == settings_.limits.max_horizon ? "max_horizon" : "the limit in a group of this size",
        most);
  }
  result.times = series.grid().times_of(series.last_slot + 1, series.horizon);
  if (std::ssize(result.times) < series.horizon) {
    throw SeriesError(SeriesStatus::kTooLarge,
                      "step {} lies beyond the range of times; use a shorter horizon",
                      result.times.size() + 1);
  }
}

void Forecaster::forecast_zero(const RegularSeries& series, Window& window) const {
  if (window.only_informs) return;
  const std::vector<double> zeros(series.horizon);
  window.forecast = {zeros, std::vector(levels_.size() + Shape::kLevels, zeros)};
  window.bounds = {0, 0};
  window.result.add_note(
      "the series seems to have ended, so it is forecast as 0 (fill 'missing' forecasts it "
      "anyway)");
}

void Forecaster::show_partial(Group& group, const WindowAttempt& lone, Prediction so_far) const {
  Window window = *lone.window;
  Attempt attempt = *lone.attempt;
  const size_t steps = so_far.size() / models_[0].lines();
  if (steps == 0 || std::cmp_greater(steps, attempt.model_steps)) return;
  models_[0].finish(so_far, attempt);
  // Otherwise its final result will say why.
  if (!attempt.forecast || attempt.forecast->mean.empty()) return;
  window.result.times.resize(attempt.forecast->mean.size());
  combine(group, window, {&attempt, 1}, nullptr);
  group.partial_result = std::make_shared<SeriesResult>(window.take_result());
}

void Forecaster::finish(Ask& ask, std::span<const WindowAttempt> set) const {
  const ModelAdapter& adapter = models_[ask.model];
  const size_t each = adapter.lines() * set.front().attempt->model_steps;
  if (!ask.error && ask.prediction.size() != each * set.size())
    ask.error = SeriesError(SeriesStatus::kFailed, "the worker's answer has the wrong size");
  if (ask.error && ask.error->status() == SeriesStatus::kTooLarge && set.size() > 1) {
    ask.error = SeriesError(SeriesStatus::kTooLarge,
                            "{} series or targets are read as one, so use smaller groups or fewer "
                            "value_cols; together, {}",
                            set.size(), ask.error->what());
  }
  for (size_t i = 0; i < set.size(); ++i) {
    set[i].attempt->error = ask.error;
    if (!ask.error && !set[i].window->only_informs)
      adapter.finish(std::span(ask.prediction).subspan(i * each, each), *set[i].attempt);
  }
}

// A model that fails on one window is left out of that window's forecast.
void Forecaster::combine(const Group& group, Window& window, std::span<Attempt> attempts,
                         const OnHistory& on_history) const {
  const bool has_any = std::ranges::any_of(
      attempts, [](const Attempt& attempt) { return attempt.forecast.has_value(); });
  for (size_t model = 0; model < attempts.size(); ++model) {
    const std::optional<SeriesError>& error = attempts[model].error;
    if (!error) continue;
    if (!has_any) {
      recover(group, window, *error, on_history);
      return;
    }
    window.has_lost_a_model = true;
    window.result.add_note(formatted("{} is left out as {}: {}", models_[model].model().id,
                                     name_of(error->status()), error->what()));
  }
  ensemble_->combine(attempts, window);
  for (const int64_t step : window.closed_steps) {
    window.forecast.mean[step] = 0;
    for (std::vector<double>& line : window.forecast.quantiles) line[step] = 0;
  }
}

void Forecaster::recover(const Group& group, Window& window, const SeriesError& error,
                         const OnHistory& on_history) const {
  const SeriesRules& rules = settings_.rules;
  try {
    if (settings_.on_error == OnError::kFallback) {
      const RegularSeries series = window.history(
          rules.duplicates == Duplicates::kError ? Duplicates::kAvg : rules.duplicates);
      WindowResult result{.status = SeriesStatus::kFallback,
                          .message = formatted("{}: {}", name_of(error.status()), error.what()),
                          .freq = series.format_step(),
                          .cutoff = window.result.cutoff};
      add_times(group, series, result);
      if (Attempt attempt = models_.front().fall_back(series, result.model); attempt.forecast) {
        for (const std::string& note : attempt.notes) result.add_note(note);
        window.result = std::move(result);
        window.forecast = std::move(*attempt.forecast);
        window.bounds = attempt.corrections.bounds;
        window.has_lost_a_model = true;
        if (on_history) on_history(window, series);
        return;
      }
    }
  } catch (const SeriesError&) {  // NOLINT(bugprone-empty-catch): the first error is reported.
  }
  window.may_fail ? window.result.refuse(error)
                  : group.refuse(*window.member, error, window.result);
  if (settings_.on_error == OnError::kFallback && error.status() == SeriesStatus::kTooShort &&
      !rules.frequency) {
    window.result.add_note("a fallback needs two times, or one and freq");
  }
}

}  // namespace ainode
