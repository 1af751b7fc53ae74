#include "ainode/node/jobs/model_input.h"

#include <cmath>

#include "ainode/common/model_info/categories.h"
#include "ainode/node/jobs/input_notes.h"

namespace ainode {
namespace {

// A number for each row.
std::vector<double> as_numbers(const Covariate& covariate, const RegularSeries& series,
                               bool is_raw) {
  if (!covariate.is_categorical()) return covariate.numbers;
  std::vector<double> targets(series.history_rows);
  for (size_t row = 0; row < targets.size(); ++row)
    targets[row] = series.actual_at(series.slots[row]);
  std::vector<double> numbers =
      encode_categories(covariate.codes, covariate.categories, targets, series.history_rows);
  if (is_raw) return numbers;
  // The model's package takes every NULL for a category. Where the row has no value, as in the
  // future, it is more likely missing, as if the row were absent.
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
    const std::vector<double> numbers = as_numbers(series.covariates[i], series, rules.is_raw);
    series.append_window(numbers, series.last_slot + 1 - length, length, request.context);
    // A past covariate has no entries after the history, so its future is all missing.
    series.append_window(numbers, series.last_slot + 1, series.horizon, request.future);
    if (i < rules.known_covariates) {
      note_covariate(series, i, rules.covariate_names[i], length,
                     std::span(request.future).last(series.horizon), forecast);
    }
  }
  return request;
}

}  // namespace ainode
