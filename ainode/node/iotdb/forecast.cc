#include "ainode/node/iotdb/forecast.h"

#include <algorithm>

#include "ainode/node/iotdb/history.h"

namespace ainode::iotdb {
namespace {

// The reader gives each row of text a category of its own.
void merge_equal_categories(Covariate& column) {
  std::map<std::string_view, int32_t> first_codes;
  for (int32_t& code : column.codes) {
    if (code >= 0) code = first_codes.try_emplace(column.categories[code], code).first->second;
  }
}

// Without its times.
Series take_series(TsBlock& input, const CatalogueEntry& model) {
  if (input.columns.empty())
    fail_invalid("the input has no column to forecast; select one beside the time");
  if (input.times.empty()) fail_invalid("the input has no rows; check the query that selects them");
  if (input.columns.front().is_categorical())
    fail_invalid("the column to forecast is text; select one of numbers");
  if (input.columns.size() > 1 && !model.traits.takes_covariates) {
    fail_invalid(
        "the model '{}' reads one series, and the input has {}; select one, or use chronos2, which "
        "takes the others as covariates of the first",
        model.id, input.columns.size());
  }
  // SQL's remedy for these, NULL, would reach the node as 0.
  for (Covariate& column : input.columns)
    std::ranges::replace_if(column.numbers, [](double number) { return std::isinf(number); }, NAN);
  Series series{.values = std::move(input.columns.front().numbers)};
  if (std::ranges::none_of(series.values, is_present))
    fail_invalid(
        "every value of the series to forecast is NULL or not finite; select rows that have one");
  for (size_t i = 1; i < input.columns.size(); ++i)
    merge_equal_categories(series.covariates.emplace_back(std::move(input.columns[i])));
  return series;
}

JobOptions job_options(const ForecastCall& call, const Series& series, int64_t default_season) {
  const CallOptions& given = call.options;
  const bool repeats_season = call.model.id == kNaive && given.season > 1;
  std::string model_options = formatted("{{\"season\":{}", given.season.value_or(default_season));
  for (const auto& [key, json] : given.model_options)
    model_options += formatted(",\"{}\":{}", key, json);
  JobOptions options{.horizon = call.horizon,
                     .model = repeats_season ? std::string(kSeasonalNaive) : call.model.label(),
                     .freq = "1",
                     .duplicates = "avg",
                     // Steps count from the last row, also if that is NULL.
                     .as_of = std::to_string(std::ranges::max(series.times)),
                     .context = given.context,
                     .min_value = given.min_value,
                     .max_value = given.max_value,
                     .options = model_options + "}",
                     .raw = given.is_raw,
                     .time_type = "integer",
                     .skips_foreign_options = true};
  if (given.quantile) options.quantiles = {*given.quantile};
  for (size_t i = 0; i < series.covariates.size(); ++i)
    options.past_covariate_cols.push_back(formatted("column {}", i + 2));
  // IoTDB's own AINode answers even one row.
  if (std::ranges::count_if(series.values, is_present) < kFewestValues)
    options.on_error = "fallback";
  return options;
}

std::vector<double> chosen_line(const ForecastCall& call, const WindowResult& result) {
  if (!result.has_numbers()) fail(ErrorCode::kBadSeries, "{}", result.message);
  if (!call.options.quantile) {
    // A few samples' mean is steadier than their median, and is what IoTDB's own AINode gives.
    const bool is_sampled = call.model.traits.output == Output::kSamples;
    return call.options.wants_mean || is_sampled ? result.mean : result.forecast;
  }
  if (std::ranges::all_of(result.quantiles, is_present)) return result.quantiles;
  if (result.status == SeriesStatus::kFallback) return result.forecast;
  fail_invalid(
      "the model '{}' gives one line here, and so no quantile; leave that option out, or use "
      "chronos2",
      call.model.id);
}

}  // namespace

std::vector<double> run_forecast(JobTable& jobs, ForecastCall call,
                                 const std::function<void()>& on_wait) {
  if (call.horizon < 1)
    fail_invalid("the output length must be at least 1, but it is {}", call.horizon);
  Series series = take_series(call.input, call.model);
  const int64_t context =
      std::min(call.options.context.value_or(INT64_MAX), call.model.traits.context_limit);
  std::optional<Placement> on_grid = place_on_grid(call.input.times, context);
  Placement placement = on_grid ? std::move(*on_grid) : place_in_order(call.input.times);
  series.times = std::move(placement.steps);
  const JobOptions options = job_options(call, series, placement.season);
  SeriesGroup alone;
  alone.members.push_back(std::move(series));
  WindowResult result;
  jobs.run(
      options, std::span(&alone, 1), [&](const WindowResult& answer) { result = answer; }, on_wait);
  return chosen_line(call, result);
}

}  // namespace ainode::iotdb
