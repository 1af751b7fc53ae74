#include "udf/duckdb/statement.h"

#include <algorithm>
#include <ranges>

#include "ainode/common/base/text.h"
#include "ainode/common/net/serialize.h"
#include "udf/common/result_columns.h"
#include "udf/duckdb/source.h"

namespace ainode::duck {
namespace {

using udf::ResultColumn;

// The source's columns that the call names. COLUMNS gives the function all of the source's names
// for its star. A plain name that the source lacks would bind to a column of an enclosing query.
std::string source_query(const Arguments& arguments) {
  std::vector<std::string> columns = udf::covariate_cols(arguments.options);
  columns.insert(columns.end(), arguments.id_cols.begin(), arguments.id_cols.end());
  columns.push_back(arguments.time_col);
  for (const std::string& target : arguments.targets()) columns.push_back(target);
  return formatted("(SELECT COLUMNS(__ainode_columns(*, [{}])) FROM {}) AS __ainode_source",
                   join(columns | std::views::transform(sql_text)), from_clause(arguments.source));
}

std::string of_source(std::string_view column) { return "__ainode_source." + sql_name(column); }

std::string name_list(const std::vector<std::string>& columns) {
  return join(columns | std::views::transform(sql_name));
}

// With no alias a key keeps its own spelling, whatever case the argument had.
std::string output_key(const std::string& key, const std::vector<std::string>& keys) {
  const std::string name = udf::output_name_of_key(key, keys);
  return name == key ? sql_name(key) : formatted("{} AS {}", sql_name(key), sql_name(name));
}

// Each row with its series' number and size. A window brings a series' rows together, and can spill
// to disk, which the aggregate list() cannot. first_value is no aggregate, and so keeps DuckDB from
// rewriting the window as a join that would read the source twice.
std::string partitioning_query(const Arguments& arguments, std::string_view partition,
                               const std::vector<std::string>& fields) {
  std::string columns;
  for (const std::string& key : arguments.id_cols) columns += of_source(key) + ", ";
  for (size_t i = 0; i < fields.size(); ++i)
    columns += formatted("{} AS __ainode_{}, ", of_source(fields[i]), i);
  return formatted(
      "SELECT *, first_value(__ainode_number) OVER w AS __ainode_first, count(*) OVER w AS "
      "__ainode_size FROM (SELECT {}__ainode_number(0) AS __ainode_number FROM {}) WINDOW w AS "
      "({})",
      columns, source_query(arguments), partition);
}

// A row for each series: the keys, a time, the handle, and the number of the call's site.
std::string grouping_query(const Arguments& arguments) {
  std::vector<std::string> fields = arguments.targets();
  fields.insert(fields.begin(), arguments.time_col);
  for (const std::string& covariate : udf::covariate_cols(arguments.options))
    fields.push_back(covariate);
  std::vector<std::string> packed(fields.size());
  for (size_t i = 0; i < fields.size(); ++i) packed[i] = formatted("__ainode_{}", i);
  const std::string keys = name_list(arguments.id_cols);
  const std::string grouped = formatted(
      "SELECT {}{}any_value(__ainode_first) AS __ainode_id, any_value(__ainode_0) AS "
      "__ainode_sample, max(__ainode_collect((FROM "
      "__ainode_run), __ainode_first, __ainode_size, struct_pack({}))) AS __ainode_handle FROM "
      "({}){}{}",
      keys, keys.empty() ? "" : ", ", join(packed),
      partitioning_query(arguments, keys.empty() ? "" : "PARTITION BY " + keys, fields),
      keys.empty() ? "" : " GROUP BY ", keys);
  // DuckDB moves a filter on the result's keys down to the source, which saves work. It cannot pass
  // a window over all rows, so the end of the input is still that of every series.
  const std::string_view site = udf::needs_latest_times(arguments.options)
                                    ? "last_value((FROM __ainode_run)) OVER ()"
                                    : "(FROM __ainode_run)";
  return formatted("SELECT *, {} AS __ainode_site FROM ({})", site, grouped);
}

// A list that has, for each level of totals, a number that the series under one total share.
std::string totals_of_series(const Arguments& arguments) {
  std::vector<std::string> numbers;
  for (size_t set = 0; set + 1 < arguments.sets.size(); ++set) {
    std::vector<std::string> keys;
    for (size_t key = 0; key < arguments.id_cols.size(); ++key) {
      if (arguments.sets[set].keeps[key]) keys.push_back(arguments.id_cols[key]);
    }
    numbers.push_back(formatted("first_value(__ainode_id) OVER ({})",
                                keys.empty() ? "" : "PARTITION BY " + name_list(keys)));
  }
  return formatted("[{}]::BIGINT[]", join(numbers));
}

// A total's rows are joined to its first series, whose key is NULL for them if it is summed over.
// That also keeps a filter on the result from taking series out of the hierarchy.
std::string key_of_row(const Arguments& arguments, size_t key) {
  const std::string& name = arguments.id_cols[key];
  if (arguments.sets.empty()) return "__ainode_series." + output_key(name, arguments.id_cols);
  std::vector<std::string> kept_in;
  for (const udf::GroupingSet& set : arguments.sets) {
    if (set.keeps[key]) kept_in.push_back(sql_text(set.name));
  }
  return formatted(
      "CASE WHEN __ainode_results.grouped_by IN ({}) THEN __ainode_series.{} END AS {}",
      join(kept_in), sql_name(name), sql_name(udf::output_name_of_key(name, arguments.id_cols)));
}

// A row for each series, which submits it: the keys, a time, and the series' index.
std::string submitting_query(const Arguments& arguments) {
  std::string keys;
  std::vector<std::string> key_texts;
  for (const std::string& key : arguments.id_cols) {
    keys += sql_name(key) + ", ";
    key_texts.push_back(
        formatted("{} || coalesce({}::VARCHAR, 'NULL')", sql_text(key + " = "), sql_name(key)));
  }
  const auto submit = [&](std::string_view group, std::string_view place,
                          const std::string& series) {
    return formatted(
        "SELECT {}__ainode_sample, __ainode_submit(__ainode_site, {}, __ainode_handle, "
        "__ainode_sample, {}, {}, {}) AS __ainode_index FROM ({})",
        keys, key_texts.empty() ? "''" : join(key_texts, " || ', ' || "), group, place,
        totals_of_series(arguments), series);
  };
  if (arguments.options.group_cols.empty()) return submit("0", "0", grouping_query(arguments));
  const std::string group = "PARTITION BY " + name_list(arguments.options.group_cols);
  const std::string placed = formatted(
      "SELECT *, first_value(__ainode_id) OVER w AS __ainode_group, row_number() OVER w AS "
      "__ainode_place FROM ({}) WINDOW w AS ({} ORDER BY {})",
      grouping_query(arguments), group, name_list(arguments.id_cols));
  // A filter on the result must not take series out of a group, since the others depend on them. It
  // cannot pass this window, which changes nothing, unless it keeps or drops whole groups.
  return formatted(
      "SELECT {}__ainode_sample, lag(__ainode_index, 0) OVER ({}) AS __ainode_index FROM ({})",
      keys, group, submit("__ainode_group", "__ainode_place", placed));
}

// Only the names of its columns matter.
std::string stand_in(const Arguments& arguments) {
  std::vector<std::string> names;
  std::vector<std::string> columns;
  for (const std::string& key : arguments.id_cols) {
    names.push_back("NULL AS " + sql_name(key));
    columns.push_back(output_key(key, arguments.id_cols));
  }
  for (const ResultColumn& column : udf::columns_of_call(arguments)) {
    columns.push_back("NULL AS " + sql_name(udf::output_name_of_column(column, arguments.id_cols)));
  }
  return formatted("SELECT {}{}", join(columns),
                   names.empty() ? "" : formatted(" FROM (SELECT {})", join(names)));
}

}  // namespace

std::string make_statement(const Arguments& arguments, int64_t site) {
  if (arguments.has_placeholders) return stand_in(arguments);
  std::vector<std::string> columns;
  std::vector<std::string> order;
  for (size_t key = 0; key < arguments.id_cols.size(); ++key) {
    columns.push_back(key_of_row(arguments, key));
    order.push_back(formatted("{}", columns.size()));
  }
  order.emplace_back("__ainode_row");
  for (const ResultColumn& column : udf::columns_of_call(arguments)) {
    const std::string stored = "__ainode_results." + sql_name(column.name);
    const bool is_time = column.kind == ResultColumn::Kind::kTime;
    columns.push_back(formatted(
        "{} AS {}", is_time ? formatted("__ainode_time({}, __ainode_sample)", stored) : stored,
        sql_name(udf::output_name_of_column(column, arguments.id_cols))));
  }
  // current_setting would fail in a DuckDB that has no time zones.
  constexpr std::string_view kZone =
      "(SELECT s.value FROM duckdb_settings() s WHERE s.name = 'TimeZone')";
  constexpr size_t kLongestWatchedName = 100;
  // The row of index -1 matches no result. It makes the scan run, and so the node judge the
  // arguments, when there are no series.
  return formatted(
      "WITH __ainode_run AS MATERIALIZED (SELECT __ainode_open({}, {}, {})),\n__ainode_series AS "
      "({}\nUNION ALL BY NAME SELECT -1 AS __ainode_index FROM __ainode_run)\nSELECT {}\nFROM "
      "__ainode_results({}, '{}', {}, {})\nJOIN __ainode_series USING (__ainode_index)\nORDER BY "
      "{}",
      site, kZone, sql_text(shorten(arguments.source, kLongestWatchedName)),
      submitting_query(arguments), join(columns), site, to_hex(serialize(arguments.options)),
      sql_text(arguments.time_col), sql_text(arguments.value_col), join(order));
}

}  // namespace ainode::duck
