#include "ainode/forecasting/series/covariate_baseline.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

namespace ainode {
namespace {

// Enough to have seen the ordinary state of a covariate that marks long campaigns.
constexpr size_t kMostRowsRead = 1024;

// And how often it occurs. `values` are not empty.
template <typename Value>
std::pair<Value, size_t> commonest_of(std::span<const Value> values) {
  std::map<Value, size_t> counts;
  for (const Value value : values) ++counts[value];
  return *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
}

CovariateBaseline usual_category(const Covariate& covariate, size_t history_rows) {
  constexpr std::array<std::string_view, 9> kNoEvent = {"false", "no",      "n",      "none", "off",
                                                        "0",     "regular", "normal", ""};
  const size_t first_row = history_rows - std::min(history_rows, kMostRowsRead);
  const auto codes = std::span(covariate.codes).first(history_rows).subspan(first_row);
  std::vector<int32_t> quiet;
  std::ranges::copy_if(codes, std::back_inserter(quiet), [&](int32_t code) {
    return code >= 0 && std::ranges::count(kNoEvent, lower_case(trim(covariate.categories[code])));
  });
  const int32_t code = commonest_of<int32_t>(quiet.empty() ? codes : quiet).first;
  const size_t rows_after = std::ranges::find(std::views::reverse(codes), code) - codes.rbegin();
  return {.row = history_rows - 1 - rows_after,
          .description = code < 0 ? "NULL" : sql_text(shorten(covariate.categories[code], 40))};
}

// A flag, or an amount that is 0 more often than anything else, such as a discount.
bool rests_at_zero(std::span<const double> values) {
  if (std::ranges::all_of(values, [](double value) { return value == 0 || value == 1; }))
    return std::ranges::count(values, 0) > 0;
  const auto [commonest, count] = commonest_of(values);
  return commonest == 0 && 5 * count >= values.size();
}

// NaN if none is present.
double lower_median_of(std::span<const double> values) {
  std::vector<double> present = present_values(values);
  if (present.empty()) return NAN;
  std::ranges::sort(present);
  return present[(present.size() - 1) / 2];
}

// Values a season apart are then far more alike than those half a season apart.
bool follows_season(std::span<const double> steps, size_t season) {
  if (season < 2 || steps.size() < 3 * season) return false;
  double over_a_season = 0;
  double over_half = 0;
  for (size_t step = season; step < steps.size(); ++step) {
    const double whole = std::abs(steps[step] - steps[step - season]);
    const double half = std::abs(steps[step] - steps[step - season / 2]);
    if (!is_present(whole + half)) continue;
    over_a_season += whole;
    over_half += half;
  }
  return over_a_season < 0.7 * over_half;
}

// `steps` end with the history.
std::vector<double> seasonal_medians(std::span<const double> steps, size_t season, size_t horizon) {
  std::vector<double> ahead;
  for (size_t step = 0; step < std::min(season, horizon); ++step) {
    std::vector<double> alike;
    for (size_t i = (steps.size() + step) % season; i < steps.size(); i += season)
      alike.push_back(steps[i]);
    ahead.push_back(lower_median_of(alike));
  }
  while (ahead.size() < horizon) ahead.push_back(double{ahead[ahead.size() - season]});
  return ahead;
}

}  // namespace

bool is_blank_flag(const RegularSeries& series, size_t covariate) {
  const Covariate& column = series.rows->covariates[covariate];
  if (column.is_categorical()) return false;
  const size_t rows = std::min(series.values.size(), kMostRowsRead);
  const std::vector<double> values =
      present_values(std::span(column.numbers).first(series.values.size()).last(rows));
  return !values.empty() && 2 * values.size() < rows && values.front() != 0 &&
         std::ranges::count(values, values.front()) == std::ssize(values);
}

CovariateBaseline find_baseline(const RegularSeries& series, size_t covariate, int64_t season) {
  const Covariate& column = series.rows->covariates[covariate];
  const size_t rows = series.values.size();
  if (column.is_categorical()) return usual_category(column, rows);
  const auto past = std::span(column.numbers).first(rows);
  const std::vector<double> values = present_values(past.last(std::min(rows, kMostRowsRead)));
  if (values.empty()) return {};
  const auto constant = [&](double value) {
    return CovariateBaseline{std::vector(series.horizon, value), {}, formatted("{:.6g}", value)};
  };
  if (rests_at_zero(values) || is_blank_flag(series, covariate)) return constant(0);

  const int64_t length =
      std::min(8 * std::max<int64_t>(season, 7), series.last_slot + 1 - series.slots.front());
  const auto latest = std::span(values).last(std::min<size_t>(values.size(), length));
  // Such as a list price between promotions.
  if (const auto [commonest, count] = commonest_of(latest); 2 * count > latest.size())
    return constant(commonest);
  std::vector<double> steps;
  series.append_window(past, 0, series.last_slot + 1 - length, length, steps);
  if (!follows_season(steps, season)) return constant(lower_median_of(latest));
  return {seasonal_medians(steps, season, series.horizon),
          {},
          formatted("its usual value at each of a season's {} steps", season)};
}

}  // namespace ainode
