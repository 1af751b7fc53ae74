#include "udf/duckdb/output.h"

#include "ainode/common/base/error.h"

namespace ainode::duck {

void Output::set_text(idx_t row, std::string_view text) const {
  duckdb_vector_assign_string_element_len(vector_, row, text.data(), text.size());
}

void Output::set_null(idx_t row) const {
  duckdb_vector_ensure_validity_writable(vector_);
  duckdb_validity_set_row_invalid(duckdb_vector_get_validity(vector_), row);
}

idx_t Output::set_list(idx_t row, idx_t count) const {
  const idx_t first = duckdb_list_vector_get_size(vector_);
  if (duckdb_list_vector_reserve(vector_, first + count) == DuckDBError ||
      duckdb_list_vector_set_size(vector_, first + count) == DuckDBError) {
    fail(ErrorCode::kResourceExhausted, "DuckDB has no room for the results");
  }
  set(row, duckdb_list_entry{first, count});
  return first;
}

}  // namespace ainode::duck
