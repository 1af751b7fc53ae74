#pragma once

#include <string_view>

#include "udf/duckdb/open_call.h"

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

  Output field(idx_t index) const { return Output(duckdb_struct_vector_get_child(vector_, index)); }
  Output items() const { return Output(duckdb_list_vector_get_child(vector_)); }
  // Makes the row a list of `count` items, and returns the row of the first in `items`.
  idx_t set_list(idx_t row, idx_t count) const;

 private:
  duckdb_vector vector_;
};

// What __ainode_poll returns. A series with no forecast has one step of NULLs.
Type polled_type();
void write_polled(const Polled& polled, const Output& out, idx_t row);

}  // namespace ainode::duck
