#include "ainode/series/regular_series.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ainode {
namespace {

bool is_present(double number) { return !std::isnan(number); }
bool is_present(int32_t code) { return code >= 0; }

void check_columns(const Series& series, const SeriesRules& rules) {
  const size_t rows = series.times.size();
  if (series.values.size() != rows) {
    throw SeriesError(SeriesStatus::kBadValue, rows, " times came with ", series.values.size(),
                      " values");
  }
  if (rows > 0 && series.covariates.size() != rules.covariate_names.size()) {
    throw SeriesError(SeriesStatus::kBadCovariates, "the job names ", rules.covariate_names.size(),
                      " covariates, but the series has ", series.covariates.size());
  }
  for (size_t i = 0; rows > 0 && i < series.covariates.size(); ++i) {
    const Covariate& covariate = series.covariates[i];
    const auto is_unknown = [&](int32_t code) {
      return code < -1 || code >= std::ssize(covariate.categories);
    };
    if ((covariate.is_categorical() ? covariate.codes.size() : covariate.numbers.size()) != rows ||
        std::ranges::any_of(covariate.codes, is_unknown)) {
      throw SeriesError(SeriesStatus::kBadCovariates, "covariate '", rules.covariate_names[i],
                        "' needs a number or a valid code for each of ", rows, " rows");
    }
  }
}

// The rows that count, by time, and where the history ends.
struct RowOrder {
  std::vector<size_t> rows;
  int64_t last_value_time = 0;
};

RowOrder order_rows(const Series& series, const SeriesRules& rules) {
  RowOrder order;
  std::optional<int64_t> last;
  for (size_t row = 0; row < series.times.size(); ++row) {
    const int64_t time = series.times[row];
    const bool has_value = is_present(series.values[row]);
    if (is_usable_time(time, rules.time_type)) {
      order.rows.push_back(row);
      if (has_value) last = std::max(time, last.value_or(time));
    } else if (has_value) {
      throw SeriesError(SeriesStatus::kBadValue, "the value ", series.values[row],
                        " has a NULL or out-of-range time; correct or filter out that row");
    }
  }
  if (!last) throw SeriesError(SeriesStatus::kNoData, "the series has no values");
  order.last_value_time = *last;

  const auto time_of = [&](size_t row) { return series.times[row]; };
  if (rules.known_covariates == 0) {
    std::erase_if(order.rows, [&](size_t row) { return time_of(row) > order.last_value_time; });
  }
  if (!std::ranges::is_sorted(order.rows, {}, time_of)) std::ranges::sort(order.rows, {}, time_of);
  return order;
}

// One entry of `column` for each time up to `last_time`, and `absent` for each later time. Rows of
// one time may repeat an entry or leave it out, but not differ.
template <typename Entry>
std::vector<Entry> merge_rows(const std::vector<Entry>& column, Entry absent, int64_t last_time,
                              const Series& series, const RowOrder& order, TimeType time_type) {
  std::vector<Entry> merged;
  merged.reserve(order.rows.size());
  std::optional<int64_t> previous_time;
  for (const size_t row : order.rows) {
    const int64_t time = series.times[row];
    const Entry entry = time <= last_time ? column[row] : absent;
    if (time != previous_time) {
      merged.push_back(entry);
    } else if (!is_present(merged.back())) {
      merged.back() = entry;
    } else if (is_present(entry) && entry != merged.back()) {
      throw SeriesError(SeriesStatus::kDuplicateTime, "rows at ", format_time(time, time_type),
                        " differ; add the column that tells them apart to id_cols, or aggregate");
    }
    previous_time = time;
  }
  return merged;
}

Series merge_series(const Series& series, const RowOrder& order, const SeriesRules& rules) {
  constexpr double kAbsent = NAN;
  const auto merge = [&](const auto& column, auto absent, int64_t last_time) {
    return merge_rows(column, absent, last_time, series, order, rules.time_type);
  };
  Series merged{.values = merge(series.values, kAbsent, order.last_value_time)};
  for (const size_t row : order.rows) merged.times.push_back(series.times[row]);
  merged.times.erase(std::ranges::unique(merged.times).begin(), merged.times.end());

  for (size_t i = 0; i < series.covariates.size(); ++i) {
    const Covariate& covariate = series.covariates[i];
    const int64_t last_time =
        i < rules.known_covariates ? merged.times.back() : order.last_value_time;
    merged.covariates.push_back(covariate.is_categorical()
                                    ? Covariate{.codes = merge(covariate.codes, -1, last_time),
                                                .categories = covariate.categories}
                                    : Covariate{merge(covariate.numbers, kAbsent, last_time)});
  }
  return merged;
}

void check_values(const Series& merged, const SeriesRules& rules) {
  const auto refuse_infinity = [&](const std::vector<double>& column, SeriesStatus status,
                                   std::string_view name) {
    const auto found = std::ranges::find_if(column, [](double x) { return std::isinf(x); });
    if (found == column.end()) return;
    throw SeriesError(status, name, " is infinite at ",
                      format_time(merged.times[found - column.begin()], rules.time_type),
                      "; replace it with NULL");
  };
  refuse_infinity(merged.values, SeriesStatus::kBadValue, "the value");
  for (size_t i = 0; i < merged.covariates.size(); ++i) {
    refuse_infinity(merged.covariates[i].numbers, SeriesStatus::kBadCovariates,
                    cat("covariate '", rules.covariate_names[i], "'"));
  }
  const auto count = std::ranges::count_if(merged.values, [](double x) { return is_present(x); });
  if (count < kFewestValues) {
    throw SeriesError(SeriesStatus::kTooShort, "a forecast needs ", kFewestValues,
                      " values, and the series has ", count);
  }
}

}  // namespace

void RegularSeries::append_window(std::span<const double> column, int64_t first_slot, int64_t count,
                                  std::vector<double>& out) const {
  const int64_t start = std::ssize(out);
  out.resize(start + count, NAN);
  for (auto slot = std::ranges::lower_bound(slots, first_slot);
       slot != slots.end() && *slot - first_slot < count; ++slot) {
    out[start + (*slot - first_slot)] = column[slot - slots.begin()];
  }
}

RegularSeries regularize(const Series& series, const SeriesRules& rules) {
  check_columns(series, rules);
  const RowOrder order = order_rows(series, rules);
  Series merged = merge_series(series, order, rules);
  check_values(merged, rules);

  const std::span<const int64_t> history(
      merged.times.begin(), std::ranges::upper_bound(merged.times, order.last_value_time));
  const Grid grid(history, rules.time_type, rules.frequency);
  std::vector<int64_t> slots;
  slots.reserve(merged.times.size());
  for (const int64_t time : merged.times) {
    const std::optional<int64_t> slot = grid.slot_of(time);
    if (!slot) {
      throw SeriesError(SeriesStatus::kIrregular, format_time(time, rules.time_type),
                        " is off the series' step of ",
                        format_frequency(grid.frequency(), rules.time_type),
                        "; round the times to a step, or give the right one as freq");
    }
    slots.push_back(*slot);
  }
  const size_t history_rows = history.size();
  return {grid, std::move(merged), std::move(slots), history_rows};
}

}  // namespace ainode
