#include "ainode/node/operations/model_input.h"

#include <algorithm>
#include <functional>

#include "ainode/common/model_info/categories.h"
#include "ainode/forecasting/series/covariate_baseline.h"
#include "ainode/node/operations/input_notes.h"
#include "ainode/node/operations/model_adapter.h"

namespace ainode {
namespace {

// A number for each row from `first_row` until `end_row`.
std::vector<double> encode(const Covariate& covariate, const RegularSeries& series,
                           size_t first_row, size_t end_row, const JobSettings& settings) {
  const size_t past_rows = series.values.size() - first_row;
  std::vector<double> targets(past_rows);
  for (size_t i = 0; i < past_rows; ++i) {
    const double value = series.values[first_row + i];
    targets[i] = is_present(value) ? value : series.actual_at(series.slots[first_row + i]);
  }
  // With several targets a category becomes its rank, so their values do not matter.
  if (settings.options.value_cols.size() > 1) targets.resize(2 * past_rows);
  const auto codes = std::span(covariate.codes).first(end_row).subspan(first_row);
  std::vector<double> numbers = encode_categories(codes, covariate.categories, targets, past_rows);
  if (settings.rules.is_raw) return numbers;
  // The model's package takes every NULL for a category. Where the row has no value, as in the
  // future, it is more likely missing, as if the row were absent.
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (codes[i] < 0 && (i >= past_rows || !is_present(series.values[first_row + i])))
      numbers[i] = NAN;
  }
  return numbers;
}

void add_covariate(const RegularSeries& series, size_t index, const JobSettings& settings,
                   Request& request, WindowResult& result) {
  const Covariate& covariate = series.rows->covariates[index];
  const int64_t length = request.shape.context_length;
  const int64_t first_slot = series.last_slot + 1 - length;
  // A past covariate has no entries after the history, so its future is all missing.
  const size_t end_row =
      index < settings.rules.known_covariates ? series.slots.size() : series.values.size();
  size_t first_row = 0;
  if (!settings.rules.is_raw && std::ssize(series.values) > kMostEncodedRows)
    first_row =
        std::min(series.row_of(first_slot), series.values.size() - size_t{kMostEncodedRows});
  std::vector<double> encoded;
  if (covariate.is_categorical()) encoded = encode(covariate, series, first_row, end_row, settings);
  std::span<const double> numbers = encoded;
  if (!covariate.is_categorical())
    numbers = std::span(covariate.numbers).first(end_row).subspan(first_row);
  if (!settings.rules.is_raw && is_blank_flag(series, index)) {
    encoded.assign(numbers.begin(), numbers.end());
    std::ranges::replace_if(encoded, std::not_fn(is_present), 0.0);
    numbers = encoded;
    result.add_note(formatted("covariate '{}' has only one value, so its NULLs are read as 0",
                              settings.rules.covariate_names[index]));
  }
  series.append_window(numbers, first_row, first_slot, length, request.context);
  series.append_window(numbers, first_row, series.last_slot + 1, series.horizon, request.future);
  if (index >= settings.rules.known_covariates || !series.is_at_baseline(index)) return;
  CovariateBaseline baseline = find_baseline(series, index, season_of(series, settings));
  if (baseline.row) baseline.numbers.assign(series.horizon, numbers[*baseline.row - first_row]);
  // Where the real value is missing, the model knows nothing that could have an effect.
  const std::span<double> future = std::span(request.future).last(series.horizon);
  for (size_t step = 0; step < baseline.numbers.size(); ++step) {
    if (is_present(future[step])) future[step] = baseline.numbers[step];
  }
}

// Of a request's rows from `first` until `end`.
void append_rows(const Request& from, int64_t first, int64_t end, Request& to) {
  const int64_t length = from.shape.context_length;
  for (int64_t row = first; row < end; ++row) {
    to.context.insert(to.context.end(), to.shape.context_length - length, NAN);
    const auto context = std::span(from.context).subspan(row * length, length);
    to.context.insert(to.context.end(), context.begin(), context.end());
    to.padding.push_back(to.shape.context_length - length);
    ++to.shape.rows;
  }
  // In a group, only some series may have the holidays as a covariate.
  if (from.future.empty()) {
    to.future.insert(to.future.end(), (end - first) * from.shape.horizon, NAN);
    return;
  }
  to.future.insert(to.future.end(), from.future.begin() + first * from.shape.horizon,
                   from.future.begin() + end * from.shape.horizon);
}

}  // namespace

Request make_request(const ModelView& view, std::vector<double> history, bool reads_covariates,
                     const JobSettings& settings, WindowResult& result) {
  const RegularSeries& series = view.series();
  const SeriesRules& rules = settings.rules;
  const int64_t covariates = reads_covariates ? std::ssize(rules.covariate_names) : 0;
  const int64_t length = std::ssize(history);
  Request request{.shape = {.rows = 1 + covariates,
                            .context_length = length,
                            .horizon = series.horizon,
                            .samples = settings.model_options.samples,
                            .follows_package = rules.is_raw},
                  .context = std::move(history),
                  .seed = settings.model_options.seed,
                  .revin = settings.model_options.revin};
  if (covariates > 0) request.future.assign(series.horizon, NAN);
  for (size_t i = 0; std::cmp_less(i, covariates); ++i) {
    add_covariate(series, i, settings, request, result);
    if (i < rules.known_covariates) {
      const std::vector<double> future = pick_steps(
          {request.future.end() - series.horizon, request.future.end()}, view.wanted_steps());
      note_covariate(series, i, rules.covariate_names[i], length, future, result);
    }
  }
  return request;
}

Request join_requests(std::span<const JointPart> parts) {
  const auto length_of = [](const JointPart& part) { return part.request->shape.context_length; };
  const Request& first = *parts.front().request;
  Request joint{.shape = first.shape, .seed = first.seed, .revin = first.revin};
  joint.shape.rows = 0;
  joint.shape.targets = std::ssize(parts);
  joint.shape.context_length = length_of(std::ranges::max(parts, {}, length_of));
  for (const JointPart& part : parts) append_rows(*part.request, 0, 1, joint);
  for (auto next = parts.begin(); next != parts.end();) {
    const auto end = std::find_if(
        next, parts.end(), [&](const JointPart& part) { return part.series != next->series; });
    const Request& longest = *std::ranges::max_element(next, end, {}, length_of)->request;
    append_rows(longest, 1, longest.shape.rows, joint);
    next = end;
  }
  if (joint.shape.rows == joint.shape.targets) joint.future.clear();
  return joint;
}

}  // namespace ainode
