#pragma once

#include <vector>

#include "ainode/common/base/error.h"
#include "udf/duckdb/api.h"

// What the table functions have in common.
namespace ainode::duck {

struct TableFunction {
  const char* name;
  std::vector<duckdb_type> parameters;
  duckdb_table_function_bind_t bind;
  duckdb_table_function_init_t start_scan;
  // Or null.
  duckdb_table_function_init_t start_task;
  duckdb_table_function_t fill;
};

inline void add_table_function(duckdb_connection connection, const TableFunction& parts) {
  duckdb_table_function function = duckdb_create_table_function();
  duckdb_table_function_set_name(function, parts.name);
  for (const duckdb_type type : parts.parameters) {
    duckdb_table_function_add_parameter(function, type_of(type).get());
  }
  duckdb_table_function_set_bind(function, parts.bind);
  duckdb_table_function_set_init(function, parts.start_scan);
  if (parts.start_task != nullptr) duckdb_table_function_set_local_init(function, parts.start_task);
  duckdb_table_function_set_function(function, parts.fill);
  const duckdb_state state = duckdb_register_table_function(connection, function);
  duckdb_destroy_table_function(&function);
  if (state == DuckDBError) fail(ErrorCode::kInternal, "cannot register {}", parts.name);
}

// As text; empty for NULL.
inline std::string parameter(duckdb_bind_info info, idx_t index) {
  duckdb_value value = duckdb_bind_get_parameter(info, index);
  std::string text = duckdb_is_null_value(value) ? "" : take_text(duckdb_get_varchar(value));
  duckdb_destroy_value(&value);
  return text;
}

template <typename Held>
void destroy(void* held) {
  delete static_cast<Held*>(held);
}

}  // namespace ainode::duck
