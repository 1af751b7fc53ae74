#include "udf/common/result_columns.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <optional>

#include "ainode/common/base/error.h"
#include "udf/common/arguments.h"

namespace ainode::udf {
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

Cell number_or_null(double number) { return std::isnan(number) ? Cell() : number; }
Cell if_set(bool is_set, int64_t value) { return is_set ? value : Cell(); }

ResultColumn numbers(std::string name, Field field) {
  return {std::move(name), Kind::kNumber, [field](const ResultRow& from) {
            return number_or_null(item_at<double>(from.result.*field, from.number).value_or(NAN));
          }};
}

ResultColumn score(std::string name, double api::Scores::* field) {
  return {std::move(name), Kind::kNumber, [field](const ResultRow& from) {
            return number_or_null(from.result.__isset.scores ? from.result.scores.*field : NAN);
          }};
}

ResultColumn text(std::string name, Field field) {
  return {std::move(name), Kind::kText, [field](const ResultRow& from) {
            return (from.result.*field).empty() ? Cell() : std::string_view(from.result.*field);
          }};
}

Cell read_time(const ResultRow& from) {
  const std::optional<int64_t> time = item_at<int64_t>(from.result.times, from.number);
  return time ? *time : Cell();
}

Cell read_step(const ResultRow& from) {
  return if_set(!from.result.times.empty(), static_cast<int64_t>(from.number) + 1);
}

Cell read_quantiles(const ResultRow& from) {
  const std::string& array = from.result.quantiles;
  std::vector<double> levels(array.size() / kItemBytes / row_count(from.result));
  if (levels.empty()) return {};
  const size_t bytes = levels.size() * kItemBytes;
  std::memcpy(levels.data(), array.data() + from.number * bytes, bytes);
  return levels;
}

Cell read_model(const ResultRow& from) {
  return std::string_view(from.result.model.empty() ? from.model : from.result.model);
}

Cell read_is_anomaly(const ResultRow& from) {
  const double score = item_at<double>(from.result.score, from.number).value_or(NAN);
  return std::isnan(score) ? Cell() : Cell(std::abs(score) > 1);
}

using Columns = std::vector<ResultColumn>;

Columns inspect_columns() {
  return {
      {"first_ts", Kind::kTime,
       [](const ResultRow& from) {
         return if_set(from.result.summary.__isset.first_time, from.result.summary.first_time);
       }},
      {"last_ts", Kind::kTime,
       [](const ResultRow& from) {
         return if_set(from.result.summary.__isset.last_time, from.result.summary.last_time);
       }},
      {"points", Kind::kCount,
       [](const ResultRow& from) {
         return if_set(from.result.__isset.summary, from.result.summary.points);
       }},
      text("freq", &Result::freq),
      {"gaps", Kind::kCount,
       [](const ResultRow& from) {
         return if_set(from.result.summary.__isset.gaps, from.result.summary.gaps);
       }},
      {"duplicates", Kind::kCount,
       [](const ResultRow& from) {
         return if_set(from.result.__isset.summary, from.result.summary.duplicates);
       }},
  };
}

Columns evaluate_columns() {
  using api::Scores;
  return {
      {"model", Kind::kText, read_model},
      {"windows", Kind::kCount,
       [](const ResultRow& from) { return Cell(from.result.scores.windows); }},
      {"points", Kind::kCount,
       [](const ResultRow& from) { return Cell(from.result.scores.points); }},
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
  const ResultColumn ts = {"ts", Kind::kTime, read_time};
  const ResultColumn actual = numbers("actual", &Result::actual);
  const ResultColumn lower = numbers("lower", &Result::lower);
  const ResultColumn upper = numbers("upper", &Result::upper);
  std::map<std::string_view, Columns> all = {{"forecast",
                                              {ts,
                                               {"step", Kind::kStep, read_step},
                                               numbers("forecast", &Result::forecast),
                                               numbers("mean", &Result::mean),
                                               lower,
                                               upper,
                                               {"quantiles", Kind::kNumbers, read_quantiles},
                                               {"model", Kind::kText, read_model},
                                               text("freq", &Result::freq)}},
                                             {"evaluate", evaluate_columns()},
                                             {"detect_anomalies",
                                              {ts,
                                               actual,
                                               numbers("expected", &Result::forecast),
                                               lower,
                                               upper,
                                               numbers("score", &Result::score),
                                               {"is_anomaly", Kind::kFlag, read_is_anomaly}}},
                                             {"inspect", inspect_columns()}};
  for (auto& [operation, columns] : all) {
    columns.push_back(text("status", &Result::status));
    columns.push_back(text("message", &Result::message));
  }
  for (ResultColumn column :
       {score("sum_abs_error", &api::Scores::sum_abs_error),
        score("sum_quantile_loss", &api::Scores::sum_quantile_loss),
        score("mape", &api::Scores::mape), score("mean_bias", &api::Scores::mean_bias),
        score("rmsse", &api::Scores::rmsse)}) {
    column.gives_way = true;
    all.at("evaluate").push_back(std::move(column));
  }
  Columns& backtest = all["backtest"] = all.at("forecast");
  backtest.push_back({"cutoff", Kind::kTime, [](const ResultRow& from) {
                        return if_set(from.result.__isset.cutoff, from.result.cutoff);
                      }});
  backtest.push_back(actual);
  return all;
}

const std::map<std::string_view, Columns>& all_columns() {
  static const std::map<std::string_view, Columns> all = make_columns();
  return all;
}

bool displaces_keys(std::string_view name) {
  return std::ranges::any_of(all_columns(), [&](const auto& entry) {
    return std::ranges::any_of(entry.second, [&](const ResultColumn& column) {
      return column.name == name && !column.gives_way;
    });
  });
}

}  // namespace

const std::vector<ResultColumn>& result_columns(std::string_view operation) {
  const auto found = all_columns().find(operation);
  if (found == all_columns().end()) fail_invalid("there is no function '{}'", operation);
  return found->second;
}

std::vector<ResultColumn> columns_of_function(std::string_view function) {
  if (function != kValuesFunction) return result_columns(function);
  Columns columns = result_columns("forecast");
  std::erase_if(columns, [](const ResultColumn& column) {
    return column.kind == Kind::kTime || column.kind == Kind::kText;
  });
  return columns;
}

std::string output_name_of_key(const std::string& key, const std::vector<std::string>& keys) {
  // Two more names are kept for later.
  const std::string lowered = lower_case(key);
  if (!displaces_keys(lowered) && lowered != "target" && lowered != "window") return key;
  std::string alias = key + "_key";
  while (std::ranges::count(keys, lower_case(alias), lower_case) > 0) alias += "_key";
  return alias;
}

std::string output_name_of_column(const ResultColumn& column,
                                  const std::vector<std::string>& keys) {
  std::string name = column.name;
  while (column.gives_way && std::ranges::count(keys, name, lower_case) > 0) name += "_result";
  return name;
}

size_t row_count(const api::SeriesResult& result) {
  return std::max<size_t>(result.times.size() / kItemBytes, 1);
}

}  // namespace ainode::udf
