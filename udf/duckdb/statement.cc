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

std::string name_list(const std::vector<std::string>& columns) {
  return join(columns | std::views::transform(sql_name));
}

std::string partition_by(const std::vector<std::string>& columns) {
  return columns.empty() ? "" : "PARTITION BY " + name_list(columns);
}

// For the start of a select list.
std::string leading_keys(const Arguments& arguments) {
  return arguments.id_cols.empty() ? "" : name_list(arguments.id_cols) + ", ";
}

// With no alias a key keeps its own spelling, whatever case the argument had.
std::string output_key(const std::string& key, const std::vector<std::string>& keys) {
  const std::string name = udf::output_name_of_key(key, keys);
  return name == key ? sql_name(key) : formatted("{} AS {}", sql_name(key), sql_name(name));
}

// The columns that __ainode_collect takes.
std::vector<std::string> collected_columns(const Arguments& arguments) {
  std::vector<std::string> columns = arguments.targets();
  columns.insert(columns.begin(), arguments.time_col);
  for (const std::string& covariate : udf::covariate_cols(arguments.options))
    columns.push_back(covariate);
  return columns;
}

// The source's columns that the call names. COLUMNS gives the function all of the source's names
// for its star. A plain name that the source lacks would bind to a column of an enclosing query.
std::string source_columns(const Arguments& arguments) {
  std::vector<std::string> columns = udf::covariate_cols(arguments.options);
  columns.insert(columns.end(), arguments.id_cols.begin(), arguments.id_cols.end());
  columns.push_back(arguments.time_col);
  for (const std::string& target : arguments.targets()) columns.push_back(target);
  return formatted("COLUMNS(__ainode_columns(*, {}))",
                   join(columns | std::views::transform(sql_text)));
}

// Each row with its series' number and size. A window brings a series' rows together, and can spill
// to disk, which the aggregate list() cannot. first_value is no aggregate, and so keeps DuckDB from
// rewriting the window as a join that would read the source twice.
std::string partitioning_query(const Arguments& arguments) {
  return formatted(
      "SELECT {}, first_value(__ainode_number()) OVER w AS __ainode_first, count(*) OVER w AS "
      "__ainode_size FROM {} WINDOW w AS ({})",
      source_columns(arguments), from_clause(arguments.source), partition_by(arguments.id_cols));
}

// A row for each series: the keys, a time as __ainode_sample, and the aggregates in `more`.
std::string grouping_query(const Arguments& arguments, std::string_view more) {
  const std::string keys = name_list(arguments.id_cols);
  return formatted("SELECT {}any_value({}) AS __ainode_sample, {} FROM ({}){}{}",
                   leading_keys(arguments), sql_name(arguments.time_col), more,
                   partitioning_query(arguments), keys.empty() ? "" : " GROUP BY ", keys);
}

// The aggregate that collects a series, and gives its handle.
std::string handle_of_series(const Arguments& arguments, const Expansion& expansion) {
  return formatted("max(__ainode_collect({}, __ainode_first, __ainode_size, {}))", expansion.site,
                   name_list(collected_columns(arguments)));
}

// A list that has, for each level of totals, a number that the series under one total share.
std::string totals_of_series(const Arguments& arguments) {
  std::vector<std::string> numbers;
  for (size_t set = 0; set + 1 < arguments.sets.size(); ++set) {
    std::vector<std::string> keys;
    for (size_t key = 0; key < arguments.id_cols.size(); ++key) {
      if (arguments.sets[set].keeps[key]) keys.push_back(arguments.id_cols[key]);
    }
    numbers.push_back(formatted("first_value(__ainode_id) OVER ({})", partition_by(keys)));
  }
  return numbers.empty() ? "NULL" : formatted("[{}]", join(numbers));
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

// current_setting would fail in a DuckDB that has no time zones, but it is the only quick way:
// duckdb_settings() takes milliseconds.
std::string_view connection_zone(const Expansion& expansion) {
  return expansion.has_time_zones
             ? "current_setting('TimeZone')"
             : "(SELECT s.value FROM duckdb_settings() s WHERE s.name = 'TimeZone')";
}

// The SQL for those arguments of __ainode_submit that depend on the shape of the query.
struct Submission {
  std::string handle = "__ainode_handle";
  std::string group = "0";
  std::string place = "0";
};

std::string index_of_series(const Arguments& arguments, const Expansion& expansion,
                            const Submission& submission) {
  std::string keys;
  for (const std::string& key : arguments.id_cols)
    keys += formatted(", {}, {}::VARCHAR", sql_text(key), sql_name(key));
  return formatted("__ainode_submit({}, {}, {}, __ainode_sample, {}, {}, {}{}) AS __ainode_index",
                   expansion.site, connection_zone(expansion), submission.handle, submission.group,
                   submission.place, totals_of_series(arguments), keys);
}

// As grouping_query, with the series' number and its handle, for windows to work on.
std::string collecting_query(const Arguments& arguments, const Expansion& expansion) {
  std::string series = grouping_query(
      arguments, formatted("any_value(__ainode_first) AS __ainode_id, {} AS __ainode_handle",
                           handle_of_series(arguments, expansion)));
  if (!udf::needs_latest_times(arguments.options)) return series;
  // DuckDB moves a filter on the result's keys down to the source, which saves work. It cannot pass
  // a window over all rows, so the end of the input is still that of every series.
  return formatted(
      "SELECT * REPLACE (lag(__ainode_handle, 0) OVER () AS __ainode_handle) FROM ({})", series);
}

// A row for each series, which submits it: the keys, a time, and the series' index.
std::string submitting_query(const Arguments& arguments, const Expansion& expansion) {
  const std::vector<std::string>& group_cols = arguments.options.group_cols;
  if (group_cols.empty() && arguments.sets.empty() && !udf::needs_latest_times(arguments.options)) {
    const Submission alone{.handle = handle_of_series(arguments, expansion)};
    return grouping_query(arguments, index_of_series(arguments, expansion, alone));
  }
  const auto select = [&](const std::string& index, const std::string& from) {
    return formatted("SELECT {}__ainode_sample, {} FROM ({})", leading_keys(arguments), index,
                     from);
  };
  const std::string series = collecting_query(arguments, expansion);
  if (group_cols.empty()) return select(index_of_series(arguments, expansion, {}), series);
  const std::string group = partition_by(group_cols);
  const std::string placed = formatted(
      "SELECT *, first_value(__ainode_id) OVER w AS __ainode_group, row_number() OVER w AS "
      "__ainode_place FROM ({}) WINDOW w AS ({} ORDER BY {})",
      series, group, name_list(arguments.id_cols));
  const Submission in_group{.group = "__ainode_group", .place = "__ainode_place"};
  // A filter on the result must not take series out of a group, since the others depend on them. It
  // cannot pass this window, which changes nothing, unless it keeps or drops whole groups.
  return select(formatted("lag(__ainode_index, 0) OVER ({}) AS __ainode_index", group),
                select(index_of_series(arguments, expansion, in_group), placed));
}

// The call of __ainode_results.
std::string result_scan(const Arguments& arguments, const Expansion& expansion) {
  constexpr size_t kLongestWatchedName = 100;
  return formatted("__ainode_results({}, '{}', {}, {}, {})", expansion.site,
                   to_hex(serialize(arguments.options)), sql_text(arguments.time_col),
                   sql_text(arguments.value_col),
                   sql_text(shorten(arguments.source, kLongestWatchedName)));
}

// What follows the keys. A star is quicker to parse and bind than a list, but DuckDB cannot both
// replace and rename a column in one.
std::string result_columns(const Arguments& arguments) {
  const std::vector<ResultColumn> shown = udf::columns_of_call(arguments);
  std::vector<std::string> all;
  std::vector<std::string> times;
  bool is_any_renamed = false;
  for (const ResultColumn& column : shown) {
    const std::string stored = "__ainode_results." + sql_name(column.name);
    const std::string name = udf::output_name_of_column(column, arguments.id_cols);
    const bool is_time = column.kind == ResultColumn::Kind::kTime;
    all.push_back(formatted(
        "{} AS {}", is_time ? formatted("__ainode_time({}, __ainode_sample)", stored) : stored,
        sql_name(name)));
    if (is_time) times.push_back(all.back());
    is_any_renamed = is_any_renamed || name != column.name;
  }
  if (is_any_renamed) return join(all);
  std::vector<std::string> hidden = {"__ainode_index", "__ainode_row"};
  for (const ResultColumn& column : udf::columns_of_function(arguments.options.operation)) {
    if (std::ranges::count(shown, column.name, &ResultColumn::name) == 0)
      hidden.emplace_back(column.name);
  }
  return formatted("__ainode_results.* EXCLUDE ({}){}", name_list(hidden),
                   times.empty() ? "" : formatted(" REPLACE ({})", join(times)));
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

std::string make_statement(const Arguments& arguments, const Expansion& expansion) {
  if (arguments.has_placeholders) return stand_in(arguments);
  std::vector<std::string> columns;
  std::vector<std::string> order;
  for (size_t key = 0; key < arguments.id_cols.size(); ++key) {
    columns.push_back(key_of_row(arguments, key));
    order.push_back(formatted("{}", columns.size()));
  }
  order.emplace_back("__ainode_row");
  columns.push_back(result_columns(arguments));
  std::string no_series;
  for (size_t i = 0; i <= arguments.id_cols.size(); ++i) no_series += "NULL, ";
  // The row of index -1 matches no result. It makes the scan run, and so the node judge the
  // arguments, when there are no series.
  return formatted(
      "SELECT {}\nFROM {}\nJOIN ({}\nUNION ALL SELECT {}__ainode_no_series({})) AS "
      "__ainode_series USING (__ainode_index)\nORDER BY {}",
      join(columns), result_scan(arguments, expansion), submitting_query(arguments, expansion),
      no_series, expansion.site, join(order));
}

}  // namespace ainode::duck
