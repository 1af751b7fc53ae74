#include "udf/duckdb/output.h"

#include <array>

#include "ainode/base/packed.h"

namespace ainode::duck {
namespace {

struct NumberColumn {
  const char* name;
  std::string api::SeriesResult::* packed;
};
constexpr std::array<NumberColumn, 4> kNumberColumns = {{{"forecast", &api::SeriesResult::forecast},
                                                         {"mean", &api::SeriesResult::mean},
                                                         {"lower", &api::SeriesResult::lower},
                                                         {"upper", &api::SeriesResult::upper}}};
// After ts and step.
constexpr idx_t kFirstNumberField = 2;
constexpr idx_t kQuantilesField = kFirstNumberField + kNumberColumns.size();

void write_quantiles(const api::SeriesResult& result, const Output& lists, idx_t first,
                     idx_t count) {
  const std::vector<double> quantiles = unpack<double>(result.quantiles, "quantiles");
  const size_t levels = quantiles.size() / count;
  for (idx_t step = 0; step < count; ++step) {
    const idx_t item = lists.set_list(first + step, levels);
    if (levels == 0) lists.set_null(first + step);
    for (size_t i = 0; i < levels; ++i) lists.items().set(item + i, quantiles[step * levels + i]);
  }
}

void write_steps(const api::SeriesResult& result, const Output& list, idx_t row) {
  const std::vector<int64_t> times = unpack<int64_t>(result.times, "times");
  const idx_t first = list.set_list(row, std::max<idx_t>(times.size(), 1));
  const Output steps = list.items();
  if (times.empty()) {
    steps.field(kQuantilesField).set_list(first, 0);
    for (idx_t field = 0; field <= kQuantilesField; ++field) steps.field(field).set_null(first);
    return;
  }
  for (size_t i = 0; i < times.size(); ++i) {
    steps.field(0).set(first + i, times[i]);
    steps.field(1).set(first + i, static_cast<int32_t>(i + 1));
  }
  idx_t field = kFirstNumberField;
  for (const NumberColumn& column : kNumberColumns) {
    const std::vector<double> numbers = unpack<double>(result.*column.packed, column.name);
    const Output out = steps.field(field++);
    for (size_t i = 0; i < times.size(); ++i) {
      if (i < numbers.size()) {
        out.set(first + i, numbers[i]);
      } else {
        out.set_null(first + i);
      }
    }
  }
  write_quantiles(result, steps.field(kQuantilesField), first, times.size());
}

}  // namespace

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

Type polled_type() {
  const Type text = type_of(DUCKDB_TYPE_VARCHAR);
  const Type number = type_of(DUCKDB_TYPE_DOUBLE);
  std::vector<std::pair<const char*, Type>> step = {{"ts", type_of(DUCKDB_TYPE_BIGINT)},
                                                    {"step", type_of(DUCKDB_TYPE_INTEGER)}};
  for (const NumberColumn& column : kNumberColumns) step.emplace_back(column.name, number);
  step.emplace_back("quantiles", list_of(number));
  const Type about =
      struct_of({{"model", text}, {"freq", text}, {"status", text}, {"message", text}});
  const Type result = struct_of({{"series", type_of(DUCKDB_TYPE_BIGINT)},
                                 {"about", about},
                                 {"steps", list_of(struct_of(step))}});
  return struct_of({{"done", type_of(DUCKDB_TYPE_BOOLEAN)}, {"results", list_of(result)}});
}

void write_polled(const Polled& polled, const Output& out, idx_t row) {
  out.field(0).set(row, polled.is_done);
  idx_t item = out.field(1).set_list(row, polled.results.size());
  const Output results = out.field(1).items();
  for (const api::SeriesResult& result : polled.results) {
    results.field(0).set(item, result.index);
    idx_t field = 0;
    for (const std::string* text : {&polled.model, &result.freq, &result.status, &result.message}) {
      const Output about = results.field(1).field(field++);
      text->empty() ? about.set_null(item) : about.set_text(item, *text);
    }
    write_steps(result, results.field(2), item++);
  }
}

}  // namespace ainode::duck
