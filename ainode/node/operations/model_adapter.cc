#include "ainode/node/operations/model_adapter.h"

#include <algorithm>
#include <ranges>

#include "ainode/forecasting/baselines/mean_and_drift.h"
#include "ainode/forecasting/baselines/seasonal_naive.h"
#include "ainode/forecasting/distributions/shape.h"
#include "ainode/forecasting/intermittent/counts.h"
#include "ainode/forecasting/series/model_view.h"
#include "ainode/node/operations/find_corrections.h"
#include "ainode/node/operations/holiday_covariate.h"
#include "ainode/node/operations/input_notes.h"
#include "ainode/node/operations/model_input.h"
#include "ainode/node/registry/built_in.h"

namespace ainode {
namespace {

bool is_constant(std::span<const double> history) {
  return std::ranges::all_of(
      history, [&](double value) { return value == history.front() || !is_present(value); });
}

// A few equal values do not show that the next one will be equal too. The doubt is a share of the
// value that falls quickly with their number: a fifth at 3, a fiftieth at 10, and none from 30 on.
double doubt_in_constant(double value, int64_t count) {
  constexpr int64_t kEnoughValues = 30;
  if (count <= 1 || count >= kEnoughValues) return 0;
  return (value == 0 ? 1 : std::abs(value)) / static_cast<double>(count * count) * 2;
}

NormalForecast baseline(std::span<const double> history, int64_t season, Strategy strategy,
                        int64_t steps) {
  if (strategy == Strategy::kMean) return seasonal_mean(history, season, steps);
  return strategy == Strategy::kDrift ? drift(history, steps)
                                      : seasonal_naive(history, season, steps);
}

OutputReader reader_for(const ModelSpec* spec, int64_t lines, const std::vector<double>& levels) {
  if (spec != nullptr && spec->output == Output::kQuantiles)
    return OutputReader::of_quantiles(levels, spec->levels);
  if (spec != nullptr && spec->output == Output::kSamples)
    return OutputReader::of_samples(levels, lines);
  return OutputReader(levels);
}

// Such a bound was probably meant for another column, or is in other units.
void note_crossed_bounds(std::span<const double> history, const JobOptions& options,
                         WindowResult& result) {
  const auto note_if_most = [&](const auto& is_beyond, std::string_view where) {
    if (2 * std::ranges::count_if(history, is_beyond) > std::ranges::count_if(history, is_present))
      result.add_note(formatted("most of the history is {}", where));
  };
  if (options.min_value)
    note_if_most([&](double value) { return value < *options.min_value; }, "below min_value");
  if (options.max_value)
    note_if_most([&](double value) { return value > *options.max_value; }, "above max_value");
}

void negate(std::span<double> values) {
  for (double& value : values) value = -value;
}

void conclude(std::optional<Forecast> forecast, Attempt& attempt) {
  attempt.forecast = std::move(forecast);
  if (!attempt.forecast)
    attempt.error =
        SeriesError(SeriesStatus::kFailed, "the forecast is not finite; scale the values down");
}

}  // namespace

void Attempt::mirror() {
  is_mirrored = true;
  negate(std::span(request.context).first(request.shape.context_length));
}

int64_t season_of(const RegularSeries& series, const JobSettings& settings) {
  return settings.model_options.season.value_or(
      default_season(series.grid().frequency(), series.grid().time_type()));
}

// Only the width of their band depends on older values, and this many settle that.
int64_t naive_context(const RegularSeries& series, int64_t season) {
  constexpr int64_t kUsualSteps = 16'384;
  const std::span<const int64_t> slots = series.value_slots;
  const int64_t enough_values = std::ssize(slots) < kFewestValues
                                    ? kBaselineContext
                                    : series.last_slot + 1 - slots[slots.size() - kFewestValues];
  return std::min(std::max({kUsualSteps, 8 * season, enough_values}), kBaselineContext);
}

ModelAdapter::ModelAdapter(const JobSettings& settings, ChosenModel model,
                           const std::vector<double>& levels)
    : settings_(settings),
      model_(std::move(model)),
      intermittent_(model_.spec ? nullptr : intermittent::find_method(model_.id)),
      lines_(model_.spec ? model_.spec->lines({.samples = settings.model_options.samples}) : 0),
      reader_(reader_for(model_.spec.get(), lines_, levels)) {
  std::vector<double> asked_for = levels;
  if (const auto shape = std::ranges::search(asked_for, Shape::levels()); !shape.empty())
    asked_for.erase(shape.begin(), shape.end());
  extrapolation_note_ = reader_for(model_.spec.get(), lines_, asked_for).extrapolation_note();
}

int64_t ModelAdapter::context_of(const RegularSeries& series) const {
  const std::optional<int64_t>& given = settings_.options.context;
  if (intermittent_ != nullptr)
    return std::min<int64_t>(given.value_or(INT64_MAX), intermittent::kContext);
  if (!given && !model_.spec && settings_.model_options.strategy == Strategy::kLast)
    return naive_context(series, season_of(series, settings_));
  return std::min(given.value_or(INT64_MAX),
                  model_.spec ? model_.spec->context_limit : kBaselineContext);
}

std::vector<double> ModelAdapter::usable_history(const RegularSeries& series,
                                                 int64_t context) const {
  std::vector<double> history = series.history(context);
  int64_t count = 0;
  for (size_t i = 0; i < history.size() && count < kFewestValues; ++i)
    count += is_present(history[i]) ? 1 : 0;
  if (count < kFewestValues) {
    throw SeriesError(SeriesStatus::kTooShort,
                      "a forecast needs {} values, and the last {} steps of {} have {}",
                      kFewestValues, context, series.format_step(), count);
  }
  if (model_.spec && std::ssize(history) < model_.spec->least_context) {
    throw SeriesError(SeriesStatus::kTooShort,
                      "the model '{}' needs {} steps of history, and has {}", model_.id,
                      model_.spec->least_context, history.size());
  }
  return history;
}

int64_t ModelAdapter::usable_season(const RegularSeries& series, std::span<const double> history,
                                    Attempt& attempt) const {
  const int64_t season = season_of(series, settings_);
  const int64_t span = std::ranges::find_if(std::views::reverse(history), is_present).base() -
                       std::ranges::find_if(history, is_present);
  if (span >= 2 * season) return season;
  attempt.notes.push_back(formatted(
      "the history that is read has less than {} of {} steps, so the forecast has no season",
      span < season ? "a season" : "two seasons", season));
  return 1;
}

Attempt ModelAdapter::prepare(const RegularSeries& window, WindowResult& result,
                              int64_t most_steps) const try {
  const SeriesRules& rules = settings_.rules;
  const int64_t context = std::min(context_of(window), most_steps);
  const bool encodes = reads_several_rows() && (rules.holidays || !rules.covariate_names.empty());
  const ModelView view(window, rules, encodes ? std::max(context, kMostEncodedRows) : context);
  const RegularSeries& series = view.series();
  const int64_t season = season_of(series, settings_);
  std::vector<double> history = usable_history(series, context);
  Attempt attempt{.model_steps = series.horizon,
                  .corrections = find_corrections(series, history, context, settings_)};
  attempt.corrections.wanted_steps = view.wanted_steps();
  note_crossed_bounds(history, settings_.options, result);
  if (!rules.covariate_names.empty() && !reads_several_rows())
    attempt.notes.emplace_back("the covariates are not read");
  if (rules.holidays && model_.spec && !reads_several_rows())
    attempt.notes.emplace_back("the model takes no covariates, so holidays only closes days");
  if (intermittent_ != nullptr) {
    add_counts(series, history, attempt);
    return attempt;
  }
  if (!model_.spec) {
    add_baseline(history, model_.id == kSeasonalNaive ? season : 1,
                 settings_.model_options.strategy, series.horizon, attempt);
    return attempt;
  }
  const bool is_raw = rules.is_raw;
  // A covariate that is known in advance may be the cause of a monthly peak, and move it.
  if (!is_raw && (rules.known_covariates == 0 || !reads_several_rows()))
    correct_for_days(series, rules, history, attempt.corrections, attempt.notes);
  if (rules.has_implied_zeros)
    correct_for_closed_buckets(series, attempt.corrections, attempt.notes);
  // A model has no scale to go by, and would invent a spread.
  if (!is_raw && is_constant(history)) {
    add_baseline(history, 1, Strategy::kLast, series.horizon, attempt);
    return attempt;
  }
  result.add_note(extrapolation_note_);
  const int64_t fitted_season =
      model_.spec->is_fitted ? usable_season(series, history, attempt) : 1;
  Request& request = attempt.request =
      make_request(view, std::move(history), reads_several_rows(), settings_, result);
  if (rules.holidays && reads_several_rows())
    add_holiday_covariate(series, settings_, request, result);
  request.shape.season = fitted_season;
  if (!is_raw)
    correct_request(series, *model_.spec, season, request, attempt.corrections, attempt.notes);
  return attempt;
} catch (const SeriesError& error) {
  return {.error = error};
}

void ModelAdapter::finish(std::span<double> prediction, Attempt& attempt) const {
  // The reader puts the quantiles back in their order.
  if (attempt.is_mirrored) negate(prediction);
  conclude(reader_.read(prediction, prediction.size() / lines_, attempt.corrections, attempt.notes),
           attempt);
}

Attempt ModelAdapter::fall_back(const RegularSeries& window, std::string& label) const {
  int64_t season = season_of(window, settings_);
  const int64_t context =
      std::min(settings_.options.context.value_or(naive_context(window, season)), kBaselineContext);
  const ModelView view(window, settings_.rules, context);
  const RegularSeries& series = view.series();
  const std::vector<double> history = series.history(context);
  if (history.empty()) return {};
  if (std::ssize(history) < season) season = 1;
  label = built_in_model(season > 1 ? kSeasonalNaive : kNaive).label();
  Attempt attempt{.corrections = find_corrections(series, history, context, settings_)};
  attempt.corrections.wanted_steps = view.wanted_steps();
  add_baseline(history, season, Strategy::kLast, series.horizon, attempt);
  return attempt;
}

void ModelAdapter::add_counts(const RegularSeries& series, std::span<const double> history,
                              Attempt& attempt) const {
  const auto negative = std::ranges::find_if(history, [](double value) { return value < 0; });
  if (negative != history.end()) {
    throw SeriesError(SeriesStatus::kBadValue,
                      "the model '{}' forecasts demand, but the value at {} is negative; leave out "
                      "returns, or use 'auto'",
                      model_.id,
                      series.format_slot(series.last_slot + 1 - (history.end() - negative)));
  }
  const std::vector<double> demand = present_values(history);
  if (demand.size() < history.size() && std::ranges::count(demand, 0) == 0) {
    attempt.notes.emplace_back(kAbsentZerosNote);
  }
  conclude(reader_.read(intermittent::forecast(*intermittent_, demand, reader_.levels(),
                                               attempt.corrections.bounds, series.horizon),
                        attempt.corrections, attempt.notes),
           attempt);
}

void ModelAdapter::add_baseline(std::span<const double> history, int64_t season, Strategy strategy,
                                int64_t steps, Attempt& attempt) const {
  if (strategy == Strategy::kLast && std::ssize(history) < season) {
    attempt.notes.push_back(formatted(
        "the history has less than a season of {} steps, so its last value is repeated", season));
  }
  NormalForecast normal = baseline(history, season, strategy, steps);
  if (!settings_.rules.is_raw && is_constant(history)) {
    const int64_t count = std::ranges::count_if(history, is_present);
    if (const double doubt = doubt_in_constant(history.front(), count); doubt > 0) {
      std::ranges::fill(normal.deviations, doubt);
      attempt.notes.push_back(
          formatted("the history is only {} equal values, so the band is a guess", count));
    }
  }
  conclude(reader_.read(normal, attempt.corrections, attempt.notes), attempt);
}

}  // namespace ainode
