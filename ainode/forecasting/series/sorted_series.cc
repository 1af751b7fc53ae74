#include "ainode/forecasting/series/sorted_series.h"

#include <algorithm>
#include <cmath>
#include <compare>

namespace ainode {
namespace {

void check_columns(const Series& series, const SeriesRules& rules) {
  const size_t rows = series.times.size();
  if (series.values.size() != rows) {
    throw SeriesError(SeriesStatus::kBadValue, "{} times came with {} values", rows,
                      series.values.size());
  }
  if (rows > 0 && series.covariates.size() != rules.covariate_names.size()) {
    throw SeriesError(SeriesStatus::kBadCovariates,
                      "the job names {} covariates, but the series has {}",
                      rules.covariate_names.size(), series.covariates.size());
  }
  for (size_t i = 0; rows > 0 && i < series.covariates.size(); ++i) {
    const Covariate& covariate = series.covariates[i];
    const auto is_unknown = [&](int32_t code) {
      return code < -1 || code >= std::ssize(covariate.categories);
    };
    if ((covariate.is_categorical() ? covariate.codes.size() : covariate.numbers.size()) != rows ||
        std::ranges::any_of(covariate.codes, is_unknown)) {
      throw SeriesError(SeriesStatus::kBadCovariates,
                        "covariate '{}' needs a number or a valid code for each of {} rows",
                        rules.covariate_names[i], rows);
    }
  }
}

std::weak_ordering compare(const Covariate& covariate, size_t left, size_t right) {
  if (!covariate.is_categorical()) {
    return std::weak_order(covariate.numbers[left], covariate.numbers[right]);
  }
  const int32_t one = covariate.codes[left];
  const int32_t other = covariate.codes[right];
  if (one < 0 || other < 0) return one <=> other;
  return covariate.categories[one] <=> covariate.categories[other];
}

bool comes_before(const Series& series, size_t left, size_t right) {
  if (series.times[left] != series.times[right]) return series.times[left] < series.times[right];
  std::weak_ordering order = std::weak_order(series.values[left], series.values[right]);
  for (const Covariate& covariate : series.covariates) {
    if (std::is_eq(order)) order = compare(covariate, left, right);
  }
  return std::is_lt(order);
}

template <typename Entry>
void put_in_order(std::vector<Entry>& column, const std::vector<size_t>& order) {
  if (column.empty()) return;
  std::vector<Entry> sorted(order.size());
  for (size_t i = 0; i < order.size(); ++i) sorted[i] = column[order[i]];
  column = std::move(sorted);
}

void sort_by_time(SortedSeries& sorted, TimeType type) {
  Series& rows = sorted.rows;
  const auto is_usable = [&](int64_t time) { return is_usable_time(time, type); };
  if (rows.times.empty() ||
      (std::ranges::adjacent_find(rows.times, std::greater_equal()) == rows.times.end() &&
       is_usable(rows.times.front()) && is_usable(rows.times.back()))) {
    return;
  }
  std::vector<size_t> order;
  order.reserve(rows.times.size());
  for (size_t row = 0; row < rows.times.size(); ++row) {
    if (is_usable(rows.times[row])) {
      order.push_back(row);
    } else if (is_present(rows.values[row]) && !sorted.fault) {
      sorted.fault =
          SeriesError(SeriesStatus::kBadValue,
                      "a value has a NULL or out-of-range time; correct or filter out its row");
    }
  }
  const auto less = [&](size_t left, size_t right) { return comes_before(rows, left, right); };
  if (!std::ranges::is_sorted(order, less)) std::ranges::sort(order, less);
  put_in_order(rows.times, order);
  put_in_order(rows.values, order);
  put_in_order(sorted.has_any_target, order);
  for (Covariate& covariate : rows.covariates) {
    if (covariate.is_categorical()) covariate.numbers.clear();
    put_in_order(covariate.codes, order);
    put_in_order(covariate.numbers, order);
  }
}

}  // namespace

SortedSeries sort_rows(Series series, const SeriesRules& rules, std::vector<bool> has_any_target) {
  check_columns(series, rules);
  SortedSeries sorted{.rows = std::move(series), .has_any_target = std::move(has_any_target)};
  sort_by_time(sorted, rules.timeline.type);
  if (rules.is_counter) sorted.counter = take_increases(sorted.rows.times, sorted.rows.values);
  return sorted;
}

}  // namespace ainode
