#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "udf/duckdb/api.h"

namespace ainode::duck {

// Reads a flat vector of any type. Ask for the type and for NULL before a value.
class Column {
 public:
  explicit Column(duckdb_vector vector);
  Column(duckdb_data_chunk chunk, idx_t index)
      : Column(duckdb_data_chunk_get_vector(chunk, index)) {}

  duckdb_type type() const { return id_; }
  // For messages: "text", "a list".
  std::string_view describe_type() const;
  bool is_null(idx_t row) const {
    return validity_ != nullptr && (validity_[row / 64] >> (row % 64) & 1) == 0;
  }

  bool is_integer() const;
  // The stored integer, also of a decimal, date or timestamp. Nothing beyond 64 signed bits.
  std::optional<int64_t> integer(idx_t row) const;

  bool is_numeric() const;
  double number(idx_t row) const;

  // Text, enums and booleans.
  bool is_label() const;
  std::string_view text(idx_t row) const;

  // Of a list.
  Column items() const { return Column(duckdb_list_vector_get_child(vector_)); }
  duckdb_list_entry range(idx_t row) const { return at<duckdb_list_entry>(row); }

 private:
  template <typename Stored>
  const Stored& at(idx_t row) const {
    return static_cast<const Stored*>(data_)[row];
  }

  duckdb_vector vector_;
  Type type_;
  duckdb_type id_;
  // How a decimal or an enum is stored; otherwise `id_`.
  duckdb_type storage_;
  double divisor_ = 1;
  std::vector<std::string> enum_names_;
  const void* data_ = nullptr;
  const uint64_t* validity_;
};

}  // namespace ainode::duck
