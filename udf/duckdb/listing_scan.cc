#include "udf/duckdb/listing_scan.h"

#include "ainode/client/admin.h"
#include "ainode/client/listings.h"
#include "udf/duckdb/output.h"
#include "udf/duckdb/table_function.h"

namespace ainode::duck {
namespace {

struct Listing {
  Row columns;
  std::vector<Row> (*read)(const Endpoint&);
};

Listing listing_named(std::string_view name) {
  if (name == "jobs") {
    return {row_of(ListedJob()), [](const Endpoint& node) { return rows_of(list_jobs(node)); }};
  }
  if (name == "models") {
    return {row_of(api::ModelInfo()),
            [](const Endpoint& node) { return rows_of(list_models(node)); }};
  }
  return {row_of(ListedPool()), [](const Endpoint& node) { return rows_of(list_pools(node)); }};
}

struct ListingScan {
  std::vector<Row> rows;
  size_t next = 0;
};

struct TypeOf {
  Type operator()(const std::string&) const { return type_of(DUCKDB_TYPE_VARCHAR); }
  Type operator()(int64_t) const { return type_of(DUCKDB_TYPE_BIGINT); }
  Type operator()(double) const { return type_of(DUCKDB_TYPE_DOUBLE); }
  Type operator()(bool) const { return type_of(DUCKDB_TYPE_BOOLEAN); }
  Type operator()(Timestamp) const { return type_of(DUCKDB_TYPE_TIMESTAMP_TZ); }
  Type operator()(const std::vector<int32_t>&) const {
    return list_of(type_of(DUCKDB_TYPE_INTEGER));
  }
};

struct Write {
  void operator()(const std::string& text) const { output.set_text(row, text); }
  void operator()(const std::vector<int32_t>& items) const {
    idx_t next = output.set_list(row, items.size());
    for (const int32_t item : items) output.items().set(next++, item);
  }
  void operator()(auto plain) const { output.set(row, plain); }

  Output output;
  idx_t row;
};

void bind_listing(duckdb_bind_info info) try {
  const Listing listing = listing_named(parameter(info, 0));
  duckdb_bind_set_bind_data(info, new Listing(listing), destroy<Listing>);
  for (const Field& field : listing.columns) {
    duckdb_bind_add_result_column(info, std::string(field.name).c_str(),
                                  std::visit(TypeOf(), field.value).get());
  }
} catch (const std::exception& error) {
  duckdb_bind_set_error(info, for_user(error).c_str());
}

void start_listing(duckdb_init_info info) try {
  const Listing& listing = *static_cast<const Listing*>(duckdb_init_get_bind_data(info));
  std::vector<Row> rows = listing.read(Endpoint::from_environment());
  duckdb_init_set_init_data(info, new ListingScan{std::move(rows)}, destroy<ListingScan>);
} catch (const std::exception& error) {
  duckdb_init_set_error(info, for_user(error).c_str());
}

void fill_listing(duckdb_function_info info, duckdb_data_chunk chunk) try {
  ListingScan& scan = *static_cast<ListingScan*>(duckdb_function_get_init_data(info));
  idx_t row = 0;
  for (; row < duckdb_vector_size() && scan.next < scan.rows.size(); ++row) {
    idx_t column = 0;
    for (const Field& field : scan.rows[scan.next++]) {
      const Output output(duckdb_data_chunk_get_vector(chunk, column++));
      field.is_set ? std::visit(Write{output, row}, field.value) : output.set_null(row);
    }
  }
  duckdb_data_chunk_set_size(chunk, row);
} catch (const std::exception& error) {
  duckdb_function_set_error(info, for_user(error).c_str());
}

}  // namespace

void add_listing_scan(duckdb_connection connection) {
  add_table_function(connection, {"__ainode_listing",
                                  {DUCKDB_TYPE_VARCHAR},
                                  bind_listing,
                                  start_listing,
                                  nullptr,
                                  fill_listing});
}

}  // namespace ainode::duck
