#pragma once

#include "udf/common/result_columns.h"
#include "udf/duckdb/output.h"

namespace ainode::duck {

// A time is a BIGINT until the query restores its type.
Type type_of_kind(udf::ResultColumn::Kind kind);

void write_cell(udf::ResultColumn::Kind kind, const udf::Cell& cell, const Output& out, idx_t row);

}  // namespace ainode::duck
