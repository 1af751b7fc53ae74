#include "ainode/cli/files/database.h"

#include "ainode/common/base/error.h"
#include "ainode/common/os/paths.h"

namespace ainode {
namespace {

template <typename Handle>
std::shared_ptr<Handle> own(Handle* handle, auto destroy) {
  return {handle, [destroy](Handle* held) { destroy(&held); }};
}

// The extension's messages stand on their own, without DuckDB's frame and echo of the query.
[[noreturn]] void fail_with(const char* error) {
  constexpr std::string_view kOurs = "Error: ainode: ";
  std::string_view message = error == nullptr ? "DuckDB failed" : error;
  message = message.substr(0, message.find("\n\nLINE "));
  if (const size_t start = message.find(kOurs); start != std::string_view::npos) {
    message.remove_prefix(start + kOurs.size());
  }
  fail_invalid("{}", message);
}

struct Result {
  Result() = default;
  Result(const Result&) = delete;
  Result& operator=(const Result&) = delete;
  ~Result() { duckdb_destroy_result(&held); }

  void check() {
    if (const char* error = duckdb_result_error(&held)) fail_with(error);
  }

  duckdb_result held{};
};

void read_chunk(duckdb_data_chunk chunk, const std::function<void(std::span<const Cell>)>& on_row) {
  std::vector<Cell> cells(duckdb_data_chunk_get_column_count(chunk));
  for (idx_t row = 0; row < duckdb_data_chunk_get_size(chunk); ++row) {
    for (idx_t column = 0; column < cells.size(); ++column) {
      duckdb_vector vector = duckdb_data_chunk_get_vector(chunk, column);
      cells[column].reset();
      if (!duckdb_validity_row_is_valid(duckdb_vector_get_validity(vector), row)) continue;
      duckdb_string_t& text = static_cast<duckdb_string_t*>(duckdb_vector_get_data(vector))[row];
      cells[column].emplace(duckdb_string_t_data(&text), duckdb_string_t_length(text));
    }
    on_row(cells);
  }
}

}  // namespace

Database::Database(const std::string& path, bool read_only) {
  duckdb_config config = nullptr;
  duckdb_create_config(&config);
  const auto config_owner = own(config, duckdb_destroy_config);
  duckdb_set_config(config, "allow_unsigned_extensions", "true");
  duckdb_set_config(config, "autoinstall_known_extensions", "false");
  if (read_only) duckdb_set_config(config, "access_mode", "READ_ONLY");
  duckdb_database database = nullptr;
  if (duckdb_open_ext(path.c_str(), &database, config, nullptr) == DuckDBError) {
    fail_invalid("DuckDB cannot open {}", path);
  }
  database_ = own(database, duckdb_close);
  connection_ = connect();
  execute("LOAD " + sql_text(installed_file("lib/ainode.duckdb_extension")));
}

Database::Connection Database::connect() const {
  duckdb_connection connection = nullptr;
  if (duckdb_connect(database_.get(), &connection) == DuckDBError) fail_with(nullptr);
  return own(connection, duckdb_disconnect);
}

int64_t Database::execute(const std::string& sql) const {
  Result result;
  duckdb_query(connection_.get(), sql.c_str(), &result.held);
  result.check();
  return static_cast<int64_t>(duckdb_rows_changed(&result.held));
}

void Database::for_each_row(const std::string& query,
                            const std::function<void(std::span<const Cell>)>& on_row) const {
  duckdb_prepared_statement statement = nullptr;
  const duckdb_state state = duckdb_prepare(connection_.get(), query.c_str(), &statement);
  const auto statement_owner = own(statement, duckdb_destroy_prepare);
  if (state == DuckDBError) fail_with(duckdb_prepare_error(statement));
  Result result;
  duckdb_execute_prepared_streaming(statement, &result.held);
  result.check();
  for (idx_t column = 0; column < duckdb_column_count(&result.held); ++column) {
    AINODE_ASSERT(duckdb_column_type(&result.held, column) == DUCKDB_TYPE_VARCHAR);
  }
  try {
    while (const auto chunk = own(duckdb_fetch_chunk(result.held), duckdb_destroy_data_chunk)) {
      read_chunk(chunk.get(), on_row);
    }
  } catch (...) {
    // A connection that closes while an exception unwinds is freed under its query's threads, which
    // then crash or hang. Another query ends this one.
    interrupt();
    duckdb_query(connection_.get(), "SELECT 1", nullptr);
    throw;
  }
  result.check();
}

std::vector<std::vector<std::string>> Database::table(const std::string& query) const {
  std::vector<std::vector<std::string>> rows;
  for_each_row(as_text(query), [&](std::span<const Cell> cells) {
    std::vector<std::string>& row = rows.emplace_back();
    for (const Cell& cell : cells) row.emplace_back(cell.value_or(""));
  });
  return rows;
}

std::vector<std::string> Database::columns_of(std::string_view source) const {
  std::vector<std::string> names;
  for (std::vector<std::string>& row : table(formatted("DESCRIBE {}", source)))
    names.push_back(std::move(row[0]));
  return names;
}

std::vector<std::string> Database::apply(std::string_view expression,
                                         std::vector<std::string> texts) const {
  const std::string query =
      formatted("SELECT {} FROM (SELECT unnest({}) AS text)", expression, sql_list(texts));
  auto text = texts.begin();
  for_each_row(query, [&](std::span<const Cell> cells) { *text++ = cells[0].value_or(""); });
  return texts;
}

std::string sql_list(std::vector<std::string> texts) {
  for (std::string& text : texts) text = sql_text(text);
  return formatted("[{}]", join(texts));
}

Appender::Appender(const Database& database, const std::string& table)
    : connection_(database.connect()) {
  duckdb_appender appender = nullptr;
  const duckdb_state state =
      duckdb_appender_create(connection_.get(), nullptr, table.c_str(), &appender);
  appender_ = own(appender, duckdb_appender_destroy);
  check(state);
}

void Appender::check(duckdb_state state) const {
  if (state == DuckDBError) fail_with(duckdb_appender_error(appender_.get()));
}

void Appender::add(Cell text) {
  check(text ? duckdb_append_varchar_length(appender_.get(), text->data(), text->size())
             : duckdb_append_null(appender_.get()));
}

void Appender::add(std::optional<double> number) {
  check(number ? duckdb_append_double(appender_.get(), *number)
               : duckdb_append_null(appender_.get()));
}

void Appender::add(int64_t integer) { check(duckdb_append_int64(appender_.get(), integer)); }

void Appender::end_row() { check(duckdb_appender_end_row(appender_.get())); }
void Appender::finish() { check(duckdb_appender_close(appender_.get())); }

}  // namespace ainode
