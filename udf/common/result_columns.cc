#include "udf/common/result_columns.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <optional>

#include "ainode/common/base/error.h"
#include "ainode/common/base/packed.h"
#include "ainode/common/interface/interface.h"

namespace ainode::udf {
namespace {

using Kind = ResultColumn::Kind;

constexpr size_t kItemBytes = 8;

Cell number_or_null(double number) { return std::isnan(number) ? Cell() : number; }
Cell if_set(bool is_set, int64_t value) { return is_set ? value : Cell(); }

Cell number_at(const std::string& packed, size_t index) {
  return number_or_null(item_at<double>(packed, index).value_or(NAN));
}

Cell text_or_null(const std::string& text) {
  return text.empty() ? Cell() : std::string_view(text);
}

Cell read_freq(const ResultRow& from) { return text_or_null(from.result.freq); }
Cell read_status(const ResultRow& from) { return text_or_null(from.result.status); }
Cell read_message(const ResultRow& from) { return text_or_null(from.result.message); }
Cell read_target(const ResultRow& from) { return text_or_null(from.result.target); }
Cell read_covariate(const ResultRow& from) { return text_or_null(from.result.covariate); }
Cell read_grouped_by(const ResultRow& from) {
  return from.result.__isset.grouped_by ? Cell(std::string_view(from.result.grouped_by)) : Cell();
}
Cell read_expected(const ResultRow& from) { return number_at(from.result.forecast, from.number); }
Cell read_cutoff(const ResultRow& from) {
  return if_set(from.result.__isset.cutoff, from.result.cutoff);
}
Cell read_event_start(const ResultRow& from) {
  return if_set(from.result.__isset.event_start, from.result.event_start);
}
Cell read_kind(const ResultRow& from) { return text_or_null(from.result.kind); }

// With no scores, a count is 0.
Cell score_cell(int64_t count, const ResultRow& /*from*/) { return count; }
Cell score_cell(double score, const ResultRow& from) {
  return number_or_null(from.result.__isset.scores ? score : NAN);
}

Cell read_ts(const ResultRow& from) {
  const std::optional<int64_t> time = item_at<int64_t>(from.result.times, from.number);
  return time ? *time : Cell();
}

Cell read_step(const ResultRow& from) {
  return if_set(!from.result.times.empty(),
                from.result.gap + static_cast<int64_t>(from.number) + 1);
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

// By the names that the table's functions list.
const std::map<std::string_view, ResultColumn>& all_columns() {
#define AINODE_STEP(name, help) \
  {#name,                       \
   {#name, Kind::kNumber,       \
    [](const ResultRow& from) { return number_at(from.result.name, from.number); }, help}},
#define AINODE_SCORE(name, type, help) \
  {#name,                              \
   {#name, Kind::k##type,              \
    [](const ResultRow& from) { return score_cell(from.result.scores.name, from); }, help}},
#define AINODE_SUMMARY(name, field, type, help)                                    \
  {"summary." #name,                                                               \
   {#name, Kind::k##type,                                                          \
    [](const ResultRow& from) {                                                    \
      return if_set(from.result.summary.__isset.field, from.result.summary.field); \
    },                                                                             \
    help}},
#define AINODE_OTHER(name, type, help) {#name, {#name, Kind::k##type, read_##name, help}},
  static const std::map<std::string_view, ResultColumn> all = {
      AINODE_STEP_COLUMNS(AINODE_STEP) AINODE_SCORE_COLUMNS(AINODE_SCORE)
          AINODE_SUMMARY_COLUMNS(AINODE_SUMMARY) AINODE_OTHER_COLUMNS(AINODE_OTHER)};
#undef AINODE_STEP
#undef AINODE_SCORE
#undef AINODE_SUMMARY
#undef AINODE_OTHER
  return all;
}

// A key that has one of these names is renamed. The list never grows, since a key must keep the
// name that it has in a release; beside such a key, any other column is renamed instead.
bool is_reserved(std::string_view name) {
  static const std::vector<std::string_view> reserved = split(
      "ts step forecast mean lower upper quantiles model freq status message cutoff actual windows "
      "points sum_abs_actual mae rmse mase wape wql bias coverage baseline_mase expected score "
      "is_anomaly first_ts last_ts gaps duplicates target window",
      ' ');
  return std::ranges::count(reserved, name) > 0;
}

}  // namespace

std::vector<ResultColumn> columns_of_function(std::string_view function) {
  std::vector<ResultColumn> columns;
  for (const std::string_view name : split(interface::function_named(function).columns, ' '))
    columns.push_back(all_columns().at(name));
  return columns;
}

std::vector<ResultColumn> columns_of_call(const Arguments& arguments) {
  std::vector<ResultColumn> columns = columns_of_function(arguments.function);
  std::erase_if(columns, [&](const ResultColumn& column) {
    return (column.name == "target" && arguments.options.value_cols.empty()) ||
           (column.name == "grouped_by" && arguments.options.grouping_sets.empty());
  });
  return columns;
}

std::string output_name_of_key(const std::string& key, const std::vector<std::string>& keys) {
  if (!is_reserved(lower_case(key))) return key;
  std::string alias = key + "_key";
  while (std::ranges::count(keys, lower_case(alias), lower_case) > 0) alias += "_key";
  return alias;
}

std::string output_name_of_column(const ResultColumn& column,
                                  const std::vector<std::string>& keys) {
  std::string name(column.name);
  while (!is_reserved(name) && std::ranges::count(keys, name, lower_case) > 0) name += "_result";
  return name;
}

size_t row_count(const api::SeriesResult& result) {
  return std::max<size_t>(result.times.size() / kItemBytes, 1);
}

}  // namespace ainode::udf
