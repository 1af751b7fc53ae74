#include "udf/duckdb/result_columns.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <optional>

#include "ainode/base/error.h"

namespace ainode::duck {
namespace {

using Kind = ResultColumn::Kind;
using Result = api::SeriesResult;
using Field = std::string Result::*;

constexpr size_t kItemBytes = 8;

template <typename Item>
std::optional<Item> item_at(const std::string& packed, size_t index) {
  if (index >= packed.size() / kItemBytes) return std::nullopt;
  Item item{};
  std::memcpy(&item, packed.data() + index * kItemBytes, kItemBytes);
  return item;
}

// NaN is NULL.
void write_number(const Output& out, idx_t row, std::optional<double> number) {
  number && !std::isnan(*number) ? out.set(row, *number) : out.set_null(row);
}

ResultColumn numbers(std::string name, Field field) {
  return {std::move(name), Kind::kNumber,
          [field](const ResultRow& from, const Output& out, idx_t row) {
            write_number(out, row, item_at<double>(from.result.*field, from.number));
          }};
}

ResultColumn score(std::string name, double api::Scores::* field) {
  return {std::move(name), Kind::kNumber,
          [field](const ResultRow& from, const Output& out, idx_t row) {
            write_number(out, row, from.result.__isset.scores ? from.result.scores.*field : NAN);
          }};
}

using ReadInteger = std::optional<int64_t> (*)(const ResultRow&);
std::optional<int64_t> if_set(bool is_set, int64_t value) {
  return is_set ? std::optional(value) : std::nullopt;
}

ResultColumn integer(std::string name, Kind kind, ReadInteger read) {
  return {std::move(name), kind, [read](const ResultRow& from, const Output& out, idx_t row) {
            const std::optional<int64_t> value = read(from);
            value ? out.set(row, *value) : out.set_null(row);
          }};
}

ResultColumn text(std::string name, Field field) {
  return {
      std::move(name), Kind::kText, [field](const ResultRow& from, const Output& out, idx_t row) {
        (from.result.*field).empty() ? out.set_null(row) : out.set_text(row, from.result.*field);
      }};
}

void write_step(const ResultRow& from, const Output& out, idx_t row) {
  from.result.times.empty() ? out.set_null(row)
                            : out.set(row, static_cast<int32_t>(from.number + 1));
}

void write_quantiles(const ResultRow& from, const Output& out, idx_t row) {
  const std::string& array = from.result.quantiles;
  const size_t levels = array.size() / kItemBytes / row_count(from.result);
  const idx_t first = out.set_list(row, levels);
  if (levels == 0) out.set_null(row);
  for (size_t i = 0; i < levels; ++i) {
    write_number(out.items(), first + i, item_at<double>(array, from.number * levels + i));
  }
}

void write_model(const ResultRow& from, const Output& out, idx_t row) {
  out.set_text(row, from.result.model.empty() ? from.model : from.result.model);
}

void write_is_anomaly(const ResultRow& from, const Output& out, idx_t row) {
  const double score = item_at<double>(from.result.score, from.number).value_or(NAN);
  std::isnan(score) ? out.set_null(row) : out.set(row, std::abs(score) > 1);
}

using Columns = std::vector<ResultColumn>;

Columns inspect_columns() {
  return {
      integer("first_ts", Kind::kTime,
              [](const ResultRow& from) {
                return if_set(from.result.summary.__isset.first_time,
                              from.result.summary.first_time);
              }),
      integer("last_ts", Kind::kTime,
              [](const ResultRow& from) {
                return if_set(from.result.summary.__isset.last_time, from.result.summary.last_time);
              }),
      integer("points", Kind::kCount,
              [](const ResultRow& from) {
                return if_set(from.result.__isset.summary, from.result.summary.points);
              }),
      text("freq", &Result::freq),
      integer("gaps", Kind::kCount,
              [](const ResultRow& from) {
                return if_set(from.result.summary.__isset.gaps, from.result.summary.gaps);
              }),
      integer("duplicates", Kind::kCount,
              [](const ResultRow& from) {
                return if_set(from.result.__isset.summary, from.result.summary.duplicates);
              }),
  };
}

Columns evaluate_columns() {
  using api::Scores;
  return {
      {"model", Kind::kText, write_model},
      integer("windows", Kind::kCount,
              [](const ResultRow& from) { return std::optional(from.result.scores.windows); }),
      integer("points", Kind::kCount,
              [](const ResultRow& from) { return std::optional(from.result.scores.points); }),
      score("sum_abs_actual", &Scores::sum_abs_actual),
      score("mae", &Scores::mae),
      score("rmse", &Scores::rmse),
      score("mase", &Scores::mase),
      score("wape", &Scores::wape),
      score("wql", &Scores::wql),
      score("bias", &Scores::bias),
      score("coverage", &Scores::coverage),
      score("baseline_mase", &Scores::baseline_mase),
  };
}

std::map<std::string_view, Columns> make_columns() {
  const ResultColumn ts = integer("ts", Kind::kTime, [](const ResultRow& from) {
    return item_at<int64_t>(from.result.times, from.number);
  });
  const ResultColumn actual = numbers("actual", &Result::actual);
  const ResultColumn lower = numbers("lower", &Result::lower);
  const ResultColumn upper = numbers("upper", &Result::upper);
  std::map<std::string_view, Columns> all = {{"forecast",
                                              {ts,
                                               {"step", Kind::kStep, write_step},
                                               numbers("forecast", &Result::forecast),
                                               numbers("mean", &Result::mean),
                                               lower,
                                               upper,
                                               {"quantiles", Kind::kNumbers, write_quantiles},
                                               {"model", Kind::kText, write_model},
                                               text("freq", &Result::freq)}},
                                             {"evaluate", evaluate_columns()},
                                             {"detect_anomalies",
                                              {ts,
                                               actual,
                                               numbers("expected", &Result::forecast),
                                               lower,
                                               upper,
                                               numbers("score", &Result::score),
                                               {"is_anomaly", Kind::kFlag, write_is_anomaly}}},
                                             {"inspect", inspect_columns()}};
  for (auto& [operation, columns] : all) {
    columns.push_back(text("status", &Result::status));
    columns.push_back(text("message", &Result::message));
  }
  Columns& backtest = all["backtest"] = all.at("forecast");
  backtest.push_back(integer("cutoff", Kind::kTime, [](const ResultRow& from) {
    return if_set(from.result.__isset.cutoff, from.result.cutoff);
  }));
  backtest.push_back(actual);
  return all;
}

const std::map<std::string_view, Columns>& all_columns() {
  static const std::map<std::string_view, Columns> all = make_columns();
  return all;
}

}  // namespace

Type ResultColumn::type() const {
  switch (kind) {
    case Kind::kTime:
    case Kind::kCount:
      return type_of(DUCKDB_TYPE_BIGINT);
    case Kind::kStep:
      return type_of(DUCKDB_TYPE_INTEGER);
    case Kind::kNumber:
      return type_of(DUCKDB_TYPE_DOUBLE);
    case Kind::kNumbers:
      return list_of(type_of(DUCKDB_TYPE_DOUBLE));
    case Kind::kFlag:
      return type_of(DUCKDB_TYPE_BOOLEAN);
    case Kind::kText:
      break;
  }
  return type_of(DUCKDB_TYPE_VARCHAR);
}

const std::vector<ResultColumn>& result_columns(std::string_view operation) {
  const auto found = all_columns().find(operation);
  if (found == all_columns().end()) fail_invalid("there is no function '", operation, "'");
  return found->second;
}

bool is_result_column(std::string_view name) {
  return std::ranges::any_of(all_columns(), [&](const auto& entry) {
    return std::ranges::count(entry.second, name, &ResultColumn::name) > 0;
  });
}

size_t row_count(const api::SeriesResult& result) {
  return std::max<size_t>(result.times.size() / kItemBytes, 1);
}

}  // namespace ainode::duck
