#include "tests/support/database.h"

#include <memory>

#include "ainode/base/error.h"
#include "ainode/base/paths.h"

namespace ainode::test {
namespace {

class Result {
 public:
  Result(duckdb_connection connection, const std::string& sql) {
    if (duckdb_query(connection, sql.c_str(), &result_) == DuckDBSuccess) return;
    const std::string error = duckdb_result_error(&result_);
    duckdb_destroy_result(&result_);
    fail_invalid(error);
  }
  Result(const Result&) = delete;
  Result& operator=(const Result&) = delete;
  ~Result() { duckdb_destroy_result(&result_); }

  std::vector<std::string> rows() {
    std::vector<std::string> lines;
    for (idx_t row = 0; row < duckdb_row_count(&result_); ++row) {
      std::vector<std::string> cells;
      for (idx_t column = 0; column < duckdb_column_count(&result_); ++column) {
        const std::unique_ptr<char, void (*)(void*)> text(
            duckdb_value_varchar(&result_, column, row), duckdb_free);
        cells.emplace_back(text ? text.get() : "NULL");
      }
      lines.push_back(join(cells, " | "));
    }
    return lines;
  }

 private:
  duckdb_result result_{};
};

}  // namespace

Database::Database(const std::string& path, bool read_only) {
  duckdb_config config = nullptr;
  duckdb_create_config(&config);
  duckdb_set_config(config, "allow_unsigned_extensions", "true");
  duckdb_set_config(config, "autoinstall_known_extensions", "false");
  if (read_only) duckdb_set_config(config, "access_mode", "READ_ONLY");
  const duckdb_state state = duckdb_open_ext(path.c_str(), &database_, config, nullptr);
  duckdb_destroy_config(&config);
  if (state == DuckDBError || duckdb_connect(database_, &connection_) == DuckDBError) {
    fail_invalid("cannot open ", path);
  }
  execute("LOAD " + quote(installed_file("lib/ainode.duckdb_extension"), '\''));
}

Database::~Database() {
  duckdb_disconnect(&connection_);
  duckdb_close(&database_);
}

void Database::execute(const std::string& sql) const { const Result done(connection_, sql); }

std::vector<std::string> Database::rows(const std::string& query) const {
  // The C API prints only the simple types by itself.
  const bool can_nest = !query.starts_with("EXECUTE");
  return Result(connection_,
                can_nest ? cat("SELECT COLUMNS(*)::VARCHAR FROM (", query, "\n)") : query)
      .rows();
}

double Database::number(const std::string& query) const { return std::stod(rows(query).at(0)); }

}  // namespace ainode::test
