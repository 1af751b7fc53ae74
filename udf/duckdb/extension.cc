// The entry point: registers the functions of statement.h, and the macros that users call.

#include <algorithm>
#include <atomic>
#include <ranges>

#include "ainode/common/base/text.h"
#include "ainode/common/interface/mistyped.h"
#include "udf/duckdb/call_site.h"
#include "udf/duckdb/listing_scan.h"
#include "udf/duckdb/macros.h"
#include "udf/duckdb/output.h"
#include "udf/duckdb/result_scan.h"
#include "udf/duckdb/statement.h"

namespace ainode::duck {
namespace {

using Body = void (*)(duckdb_data_chunk input, idx_t count, duckdb_vector output);

template <Body body>
void guarded(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  try {
    if (const idx_t count = duckdb_data_chunk_get_size(input)) body(input, count, output);
  } catch (const std::exception& error) {
    duckdb_scalar_function_set_error(info, for_user(error).c_str());
  }
}

std::shared_ptr<CallSite> site_of(duckdb_data_chunk input) {
  const Column numbers(input, 0);
  return CallSite::find(numbers.is_null(0) ? 0 : numbers.integer(0).value_or(0));
}

std::vector<Column> columns_from(duckdb_data_chunk input, idx_t first) {
  std::vector<Column> columns;
  for (idx_t i = first; i < duckdb_data_chunk_get_column_count(input); ++i)
    columns.emplace_back(input, i);
  return columns;
}

void make_sql(duckdb_data_chunk input, idx_t count, duckdb_vector output) {
  const Column has_time_zones(input, 1);
  const Column functions(input, 2);
  const std::vector<Column> values = columns_from(input, 3);
  for (idx_t row = 0; row < count; ++row) {
    const Arguments arguments =
        read_arguments(functions.is_null(row) ? "" : functions.text(row), values, row);
    const Expansion expansion{CallSite::next_number(), has_time_zones.text(row) == "true"};
    Output(output).set_text(row, make_statement(arguments, expansion));
  }
}

std::vector<std::string> names_in(const Column& list, idx_t row) {
  if (list.is_null(row)) return {};
  const Column items = list.items();
  const duckdb_list_entry range = list.range(row);
  std::vector<std::string> names;
  for (idx_t i = range.offset; i < range.offset + range.length; ++i)
    names.emplace_back(items.is_null(i) ? "" : items.text(i));
  return names;
}

void choose_columns(duckdb_data_chunk input, idx_t count, duckdb_vector output) {
  const std::vector<Column> named = columns_from(input, 1);
  for (idx_t row = 0; row < count; ++row) {
    const std::vector<std::string> all = names_in(Column(input, 0), row);
    idx_t item = Output(output).set_list(row, named.size());
    for (const Column& column : named) {
      const std::string name(column.is_null(row) ? "" : column.text(row));
      const auto found = std::ranges::find(all, lower_case(name), lower_case);
      if (found == all.end()) {
        fail_invalid("the source has no column '{}'{}; its columns are {}", name,
                     interface::name_the_nearest(name, all),
                     shorten(join(all | std::views::transform(sql_name)), 1000));
      }
      Output(output).items().set_text(item++, *found);
    }
  }
}

void report_progress(duckdb_data_chunk input, idx_t count, duckdb_vector output) {
  const Column sources(input, 0);
  for (idx_t row = 0; row < count; ++row) {
    const std::optional<std::string> progress =
        sources.is_null(row) ? std::nullopt : CallSite::watch(sources.text(row));
    if (progress) {
      Output(output).set_text(row, *progress);
    } else {
      Output(output).set_null(row);
    }
  }
}

void number_rows(duckdb_data_chunk /*input*/, idx_t count, duckdb_vector output) {
  static std::atomic<int64_t> next = 0;
  int64_t number = next.fetch_add(static_cast<int64_t>(count));
  const Output numbers(output);
  for (idx_t row = 0; row < count; ++row) numbers.set(row, number++);
}

void collect(duckdb_data_chunk input, idx_t count, duckdb_vector output) {
  site_of(input)->current()->collect(Column(input, 1), Column(input, 2), columns_from(input, 3),
                                     count, Output(output));
}

void submit(duckdb_data_chunk input, idx_t count, duckdb_vector output) {
  site_of(input)->submitting()->submit(
      {Column(input, 1), Column(input, 2), Column(input, 3), Column(input, 4), Column(input, 5),
       Column(input, 6), columns_from(input, 7)},
      count, Output(output));
}

void submit_nothing(duckdb_data_chunk input, idx_t count, duckdb_vector output) {
  site_of(input)->submitting();
  for (idx_t row = 0; row < count; ++row) Output(output).set(row, int64_t{-1});
}

void restore_time(duckdb_data_chunk input, idx_t count, duckdb_vector output) {
  const Column stored(input, 0);
  const TimeColumnType& type = *find_time_column_type(Column(output).type());
  for (idx_t row = 0; row < count; ++row) {
    if (stored.is_null(row)) {
      Output(output).set_null(row);
    } else {
      type.write(output, row, stored.integer(row).value_or(0));
    }
  }
}

enum class Stability : uint8_t { kConstant, kVolatile };

struct Overload {
  std::vector<Type> parameters;
  Type result;
  // Of any number of further parameters, or null.
  Type rest = nullptr;
};

template <Body body>
void add_function(duckdb_connection connection, const char* name, Stability stability,
                  const std::vector<Overload>& overloads) {
  duckdb_scalar_function_set set = duckdb_create_scalar_function_set(name);
  for (const Overload& overload : overloads) {
    duckdb_scalar_function function = duckdb_create_scalar_function();
    duckdb_scalar_function_set_name(function, name);
    for (const Type& type : overload.parameters)
      duckdb_scalar_function_add_parameter(function, type.get());
    if (overload.rest) duckdb_scalar_function_set_varargs(function, overload.rest.get());
    duckdb_scalar_function_set_return_type(function, overload.result.get());
    duckdb_scalar_function_set_special_handling(function);
    if (stability == Stability::kVolatile) duckdb_scalar_function_set_volatile(function);
    duckdb_scalar_function_set_function(function, guarded<body>);
    duckdb_add_scalar_function_to_set(set, function);
    duckdb_destroy_scalar_function(&function);
  }
  const duckdb_state state = duckdb_register_scalar_function_set(connection, set);
  duckdb_destroy_scalar_function_set(&set);
  if (state == DuckDBError) fail(ErrorCode::kInternal, "cannot register {}", name);
}

void add_functions(duckdb_connection connection) {
  const Type any = type_of(DUCKDB_TYPE_ANY);
  const Type text = type_of(DUCKDB_TYPE_VARCHAR);
  const Type integer = type_of(DUCKDB_TYPE_BIGINT);
  add_function<make_sql>(connection, "__ainode_sql", Stability::kConstant,
                         {{{any, type_of(DUCKDB_TYPE_BOOLEAN), text}, text, any}});
  add_function<choose_columns>(connection, "__ainode_columns", Stability::kConstant,
                               {{{list_of(text)}, list_of(text), text}});
  add_function<report_progress>(connection, "__ainode_progress", Stability::kVolatile,
                                {{{text}, text}});
  add_function<number_rows>(connection, "__ainode_number", Stability::kVolatile, {{{}, integer}});
  add_function<collect>(connection, "__ainode_collect", Stability::kVolatile,
                        {{{integer, integer, integer}, integer, any}});
  add_function<submit_nothing>(connection, "__ainode_no_series", Stability::kVolatile,
                               {{{integer}, integer}});
  add_function<submit>(
      connection, "__ainode_submit", Stability::kVolatile,
      {{{integer, text, integer, any, integer, integer, list_of(integer)}, integer, text}});

  // The first lets a column of the wrong type bind, so that submit can name it.
  std::vector<Overload> overloads = {{{integer, any}, integer}};
  for (const TimeColumnType& type : time_column_types()) {
    const bool is_in_this_duckdb = duckdb_get_type_id(type_of(type.id).get()) == type.id;
    if (is_in_this_duckdb) overloads.push_back({{integer, type_of(type.id)}, type_of(type.id)});
  }
  add_function<restore_time>(connection, "__ainode_time", Stability::kConstant, overloads);
}

void execute(duckdb_connection connection, const std::string& sql, std::string_view remedy) {
  duckdb_result result;
  const bool failed = duckdb_query(connection, sql.c_str(), &result) == DuckDBError;
  const std::string error = failed ? duckdb_result_error(&result) : "";
  duckdb_destroy_result(&result);
  if (failed) fail(ErrorCode::kUnavailable, "{}{}", error, remedy);
}

// Time zones come with the extension ICU, as the collations of languages do. Asking for the setting
// itself could make DuckDB download ICU.
bool has_time_zones(duckdb_connection connection) {
  duckdb_result result;
  const bool has_run = duckdb_query(connection, "FROM pragma_collations() WHERE collname = 'de'",
                                    &result) == DuckDBSuccess;
  duckdb_data_chunk rows = has_run ? duckdb_fetch_chunk(result) : nullptr;
  const bool has_icu = rows != nullptr && duckdb_data_chunk_get_size(rows) > 0;
  duckdb_destroy_data_chunk(&rows);
  duckdb_destroy_result(&result);
  return has_icu;
}

void load(duckdb_connection connection) {
  // A catalog of its own leaves the user's file untouched, and works when that is read-only.
  execute(connection, "ATTACH ':memory:' AS ainode (READ_WRITE)",
          "; the extension needs the name ainode, so attach or name your database otherwise");
  add_functions(connection);
  add_result_scan(connection);
  add_listing_scan(connection);
  for (const std::string& macro : macro_definitions(has_time_zones(connection)))
    execute(connection, macro, "");
}

}  // namespace
}  // namespace ainode::duck

// NOLINTNEXTLINE(misc-const-correctness): the parameters are DuckDB's.
DUCKDB_EXTENSION_ENTRYPOINT(duckdb_connection connection, duckdb_extension_info info,
                            duckdb_extension_access* access) {
  try {
    ainode::duck::load(connection);
    return true;
  } catch (const std::exception& error) {
    access->set_error(info, error.what());
    return false;
  }
}
