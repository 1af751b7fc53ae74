#include "ainode/jobs/model_input.h"

#include <cmath>

#include "ainode/spec/categories.h"

namespace ainode {
namespace {

// "3-5, 9": the steps, counted from 1, at which `future` is missing.
std::string missing_steps(std::span<const double> future) {
  constexpr size_t kMostShown = 8;
  std::vector<std::string> runs;
  for (size_t step = 0; step < future.size(); ++step) {
    if (!std::isnan(future[step])) continue;
    if (runs.size() == kMostShown) return join(runs) + " and more";
    const size_t first = step;
    while (step + 1 < future.size() && std::isnan(future[step + 1])) ++step;
    runs.push_back(first == step ? cat(first + 1) : cat(first + 1, "-", step + 1));
  }
  return join(runs);
}

// A number for each row.
std::vector<double> as_numbers(const Covariate& covariate, const RegularSeries& series) {
  if (!covariate.is_categorical()) return covariate.numbers;
  std::vector<double> targets(series.history_rows);
  for (size_t row = 0; row < targets.size(); ++row)
    targets[row] = series.actual_at(series.slots[row]);
  std::vector<double> numbers =
      encode_categories(covariate.codes, covariate.categories, targets, series.history_rows);
  // Beside a value NULL is a category. Elsewhere it is missing, as if the row were absent.
  for (size_t row = 0; row < numbers.size(); ++row) {
    if (covariate.codes[row] < 0 && !is_present(series.values[row])) numbers[row] = NAN;
  }
  return numbers;
}

}  // namespace

Request make_request(const RegularSeries& series, std::vector<double> history,
                     const SeriesRules& rules, Forecast& forecast) {
  const int64_t length = std::ssize(history);
  Request request{.shape = {.rows = 1 + std::ssize(series.covariates),
                            .context_length = length,
                            .horizon = series.horizon},
                  .context = std::move(history)};
  if (!series.covariates.empty()) request.future.assign(series.horizon, NAN);
  for (size_t i = 0; i < series.covariates.size(); ++i) {
    const std::vector<double> numbers = as_numbers(series.covariates[i], series);
    series.append_window(numbers, series.last_slot + 1 - length, length, request.context);
    // A past covariate has no entries after the history, so its future is all missing.
    series.append_window(numbers, series.last_slot + 1, series.horizon, request.future);
    const std::string steps = missing_steps(std::span(request.future).last(series.horizon));
    if (i < rules.known_covariates && !steps.empty()) {
      forecast.add_note(
          cat("covariate '", rules.covariate_names[i], "' is missing at steps ", steps));
    }
  }
  return request;
}

}  // namespace ainode
