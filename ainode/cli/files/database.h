#pragma once

#include <duckdb.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ainode/common/base/text.h"

namespace ainode {

// A value as SQL prints it, or NULL.
using Cell = std::optional<std::string_view>;

// A DuckDB inside this process, with the extension loaded. Failures throw an Error.
class Database {
 public:
  explicit Database(const std::string& path = ":memory:", bool read_only = false);

  // Returns how many rows it has changed.
  int64_t execute(const std::string& sql) const;
  // Streams the rows of a query whose columns are all VARCHAR. A row lasts for its call only, which
  // may run no other query.
  void for_each_row(const std::string& query,
                    const std::function<void(std::span<const Cell>)>& on_row) const;
  // The rows of any query, with NULL as empty text.
  std::vector<std::vector<std::string>> table(const std::string& query) const;
  // The names of the columns of a table or a query.
  std::vector<std::string> columns_of(std::string_view source) const;
  // The SQL `expression` of each of `texts`, in one query: apply("upper(text)", {"a", "b"}).
  std::vector<std::string> apply(std::string_view expression, std::vector<std::string> texts) const;
  // Cancels the running query. Call it from any thread.
  void interrupt() const { duckdb_interrupt(connection_.get()); }

 private:
  friend class Appender;
  using Connection = std::shared_ptr<std::remove_pointer_t<duckdb_connection>>;
  Connection connect() const;

  std::shared_ptr<std::remove_pointer_t<duckdb_database>> database_;
  Connection connection_;
};

// "['a', 'b']"
std::string sql_list(std::vector<std::string> texts);

// The query with every column cast to VARCHAR, as Database::for_each_row needs.
inline std::string as_text(std::string_view query) {
  return formatted("SELECT COLUMNS(*)::VARCHAR FROM ({}\n)", query);
}

// Adds rows to a table, cell by cell, also while a query streams.
class Appender {
 public:
  Appender(const Database& database, const std::string& table);

  void add(Cell text);
  void add(std::optional<double> number);
  void add(int64_t integer);
  void end_row();
  void finish();

 private:
  void check(duckdb_state state) const;

  Database::Connection connection_;
  std::shared_ptr<std::remove_pointer_t<duckdb_appender>> appender_;
};

}  // namespace ainode
