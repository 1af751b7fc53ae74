#include "udf/duckdb/column.h"

#include <cmath>

namespace ainode::duck {

Column::Column(duckdb_vector vector)
    : vector_(vector),
      type_(own(duckdb_vector_get_column_type(vector))),
      id_(duckdb_get_type_id(type_.get())),
      storage_(id_),
      validity_(duckdb_vector_get_validity(vector)) {
  if (id_ == DUCKDB_TYPE_DECIMAL) {
    storage_ = duckdb_decimal_internal_type(type_.get());
    divisor_ = std::pow(10.0, duckdb_decimal_scale(type_.get()));
  } else if (id_ == DUCKDB_TYPE_ENUM) {
    storage_ = duckdb_enum_internal_type(type_.get());
    for (idx_t i = 0; i < duckdb_enum_dictionary_size(type_.get()); ++i) {
      enum_names_.push_back(take_text(duckdb_enum_dictionary_value(type_.get(), i)));
    }
  }
  if (id_ != DUCKDB_TYPE_STRUCT) data_ = duckdb_vector_get_data(vector);
}

std::string_view Column::describe_type() const {
  if (is_integer()) return "an integer";
  if (is_numeric()) return "a number with a fraction";
  if (id_ == kZonedNanoseconds) return "a timestamp";
  switch (id_) {
    case DUCKDB_TYPE_VARCHAR:
    case DUCKDB_TYPE_ENUM:
      return "text";
    case DUCKDB_TYPE_BOOLEAN:
      return "a boolean";
    case DUCKDB_TYPE_DATE:
      return "a date";
    case DUCKDB_TYPE_TIMESTAMP:
    case DUCKDB_TYPE_TIMESTAMP_S:
    case DUCKDB_TYPE_TIMESTAMP_MS:
    case DUCKDB_TYPE_TIMESTAMP_NS:
    case DUCKDB_TYPE_TIMESTAMP_TZ:
      return "a timestamp";
    case DUCKDB_TYPE_TIME:
    case DUCKDB_TYPE_TIME_TZ:
      return "a time of day";
    case DUCKDB_TYPE_INTERVAL:
      return "an interval";
    case DUCKDB_TYPE_LIST:
    case DUCKDB_TYPE_ARRAY:
      return "a list";
    default:
      return "of another type";
  }
}

bool Column::is_integer() const {
  return (id_ >= DUCKDB_TYPE_TINYINT && id_ <= DUCKDB_TYPE_UBIGINT) || id_ == DUCKDB_TYPE_HUGEINT ||
         id_ == DUCKDB_TYPE_UHUGEINT;
}

std::optional<int64_t> Column::integer(idx_t row) const {
  const auto narrow = [](uint64_t lower, int64_t upper) {
    const auto value = static_cast<int64_t>(lower);
    return upper == (value < 0 ? -1 : 0) ? std::optional(value) : std::nullopt;
  };
  switch (storage_) {
    case DUCKDB_TYPE_TINYINT:
      return at<int8_t>(row);
    case DUCKDB_TYPE_SMALLINT:
      return at<int16_t>(row);
    case DUCKDB_TYPE_INTEGER:
    case DUCKDB_TYPE_DATE:
      return at<int32_t>(row);
    case DUCKDB_TYPE_UTINYINT:
      return at<uint8_t>(row);
    case DUCKDB_TYPE_USMALLINT:
      return at<uint16_t>(row);
    case DUCKDB_TYPE_UINTEGER:
      return at<uint32_t>(row);
    case DUCKDB_TYPE_UBIGINT:
      return narrow(at<uint64_t>(row), 0);
    case DUCKDB_TYPE_HUGEINT:
      return narrow(at<duckdb_hugeint>(row).lower, at<duckdb_hugeint>(row).upper);
    case DUCKDB_TYPE_UHUGEINT:
      return narrow(at<duckdb_uhugeint>(row).lower, at<duckdb_uhugeint>(row).upper == 0 ? 0 : 1);
    default:
      return at<int64_t>(row);
  }
}

bool Column::is_numeric() const {
  return is_integer() || id_ == DUCKDB_TYPE_FLOAT || id_ == DUCKDB_TYPE_DOUBLE ||
         id_ == DUCKDB_TYPE_DECIMAL;
}

double Column::number(idx_t row) const {
  switch (storage_) {
    case DUCKDB_TYPE_DOUBLE:
      return at<double>(row);
    case DUCKDB_TYPE_FLOAT:
      return at<float>(row);
    case DUCKDB_TYPE_UBIGINT:
      return static_cast<double>(at<uint64_t>(row));
    case DUCKDB_TYPE_HUGEINT:
      return duckdb_hugeint_to_double(at<duckdb_hugeint>(row)) / divisor_;
    case DUCKDB_TYPE_UHUGEINT:
      return duckdb_uhugeint_to_double(at<duckdb_uhugeint>(row));
    default:
      return static_cast<double>(integer(row).value_or(0)) / divisor_;
  }
}

bool Column::is_label() const {
  return id_ == DUCKDB_TYPE_VARCHAR || id_ == DUCKDB_TYPE_ENUM || id_ == DUCKDB_TYPE_BOOLEAN;
}

std::string_view Column::text(idx_t row) const {
  if (id_ == DUCKDB_TYPE_BOOLEAN) return at<bool>(row) ? "true" : "false";
  if (id_ == DUCKDB_TYPE_ENUM) return enum_names_.at(integer(row).value_or(0));
  auto& stored = const_cast<duckdb_string_t&>(at<duckdb_string_t>(row));
  return {duckdb_string_t_data(&stored), duckdb_string_t_length(stored)};
}

}  // namespace ainode::duck
