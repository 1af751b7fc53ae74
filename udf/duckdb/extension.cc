// The entry point: registers the scalar functions of statement.h, and the macro that users call.

#include "ainode/client/serialize.h"
#include "udf/duckdb/output.h"
#include "udf/duckdb/statement.h"

namespace ainode::duck {
namespace {

using Body = void (*)(duckdb_data_chunk input, idx_t count, duckdb_vector output);

// No exception may reach DuckDB, which has another C++ runtime.
template <Body body>
void guarded(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  try {
    body(input, duckdb_data_chunk_get_size(input), output);
  } catch (const std::exception& error) {
    duckdb_scalar_function_set_error(info, cat("ainode: ", error.what()).c_str());
  }
}

int64_t call_id(duckdb_data_chunk input, idx_t row) {
  const Column ids(input, 0);
  return ids.is_null(row) ? 0 : ids.integer(row).value_or(0);
}

void make_sql(duckdb_data_chunk input, idx_t count, duckdb_vector output) {
  const Column packed(input, 0);
  for (idx_t row = 0; row < count; ++row) {
    Output(output).set_text(row, forecast_statement(read_arguments(packed, row)));
  }
}

void open(duckdb_data_chunk input, idx_t count, duckdb_vector output) {
  for (idx_t row = 0; row < count; ++row) {
    const auto text = [&](idx_t index) {
      const Column column(input, index);
      return column.is_null(row) ? std::string() : std::string(column.text(row));
    };
    Output(output).set(row,
                       OpenCall::open(deserialize<api::JobOptions>(text(0)), text(1), text(2)));
  }
}

std::shared_ptr<OpenCall> require_call(int64_t id) {
  std::shared_ptr<OpenCall> call = OpenCall::find(id);
  if (!call) fail(ErrorCode::kCancelled, "the call has ended; run the query again");
  return call;
}

// A failure ends the query, so nothing else would close its call.
template <typename Use>
void close_on_failure(int64_t id, const Use& use) {
  try {
    use();
  } catch (const std::exception&) {
    OpenCall::close(id);
    throw;
  }
}

void submit(duckdb_data_chunk input, idx_t count, duckdb_vector output) {
  if (count == 0) return;
  require_call(call_id(input, 0))
      ->submit(Column(input, 1), Column(input, 2), count,
               static_cast<int64_t*>(duckdb_vector_get_data(output)));
}

void poll(duckdb_data_chunk input, idx_t count, duckdb_vector output) {
  for (idx_t row = 0; row < count; ++row) {
    const int64_t id = call_id(input, row);
    const std::shared_ptr<OpenCall> call = require_call(id);
    close_on_failure(id, [&] {
      const Polled polled = call->poll();
      write_polled(polled, Output(output), row);
      if (polled.is_done) OpenCall::close(id);
    });
  }
}

void wait(duckdb_data_chunk input, idx_t count, duckdb_vector output) {
  for (idx_t row = 0; row < count; ++row) Output(output).set(row, true);
  if (count == 0) return;
  const int64_t id = call_id(input, 0);
  if (const auto call = OpenCall::find(id)) close_on_failure(id, [&] { call->wait(); });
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
    duckdb_scalar_function_set_return_type(function, overload.result.get());
    duckdb_scalar_function_set_special_handling(function);
    if (stability == Stability::kVolatile) duckdb_scalar_function_set_volatile(function);
    duckdb_scalar_function_set_function(function, guarded<body>);
    duckdb_add_scalar_function_to_set(set, function);
    duckdb_destroy_scalar_function(&function);
  }
  const duckdb_state state = duckdb_register_scalar_function_set(connection, set);
  duckdb_destroy_scalar_function_set(&set);
  if (state == DuckDBError) fail(ErrorCode::kInternal, "cannot register ", name);
}

void add_functions(duckdb_connection connection) {
  const Type any = type_of(DUCKDB_TYPE_ANY);
  const Type text = type_of(DUCKDB_TYPE_VARCHAR);
  const Type integer = type_of(DUCKDB_TYPE_BIGINT);
  add_function<make_sql>(connection, "__ainode_sql", Stability::kConstant, {{{any}, text}});
  add_function<open>(connection, "__ainode_open", Stability::kVolatile,
                     {{{type_of(DUCKDB_TYPE_BLOB), text, text}, integer}});
  add_function<submit>(connection, "__ainode_submit", Stability::kVolatile,
                       {{{integer, text, any}, integer}});
  add_function<poll>(connection, "__ainode_poll", Stability::kVolatile,
                     {{{integer, integer}, polled_type()}});
  add_function<wait>(connection, "__ainode_wait", Stability::kVolatile,
                     {{{integer}, type_of(DUCKDB_TYPE_BOOLEAN)}});

  // The first lets a column of the wrong type bind, so that submit can name it.
  std::vector<Overload> overloads = {{{integer, any}, integer}};
  for (const TimeColumnType& type : time_column_types()) {
    overloads.push_back({{integer, type_of(type.id)}, type_of(type.id)});
  }
  add_function<restore_time>(connection, "__ainode_time", Stability::kConstant, overloads);
}

void execute(duckdb_connection connection, const std::string& sql, std::string_view remedy) {
  duckdb_result result;
  const bool failed = duckdb_query(connection, sql.c_str(), &result) == DuckDBError;
  const std::string error = failed ? duckdb_result_error(&result) : "";
  duckdb_destroy_result(&result);
  if (failed) fail(ErrorCode::kUnavailable, error, remedy);
}

void load(duckdb_connection connection) {
  // A catalog of its own leaves the user's file untouched, and works when that is read-only.
  execute(connection, "ATTACH ':memory:' AS ainode (READ_WRITE)",
          "; the extension needs the name ainode, so attach or name your database otherwise");
  add_functions(connection);
  execute(connection, macro_definition(), "");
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
