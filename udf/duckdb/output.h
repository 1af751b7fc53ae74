#pragma once

#include <string_view>

#include "udf/duckdb/api.h"

namespace ainode::duck {

// Writes a flat vector.
class Output {
 public:
  explicit Output(duckdb_vector vector) : vector_(vector) {}

  template <typename Stored>
  void set(idx_t row, Stored value) const {
    static_cast<Stored*>(duckdb_vector_get_data(vector_))[row] = value;
  }
  void set_text(idx_t row, std::string_view text) const;
  void set_null(idx_t row) const;

  Output items() const { return Output(duckdb_list_vector_get_child(vector_)); }
  // Makes the row a list of `count` items, and returns the row of the first in `items`.
  idx_t set_list(idx_t row, idx_t count) const;

 private:
  duckdb_vector vector_;
};

}  // namespace ainode::duck
