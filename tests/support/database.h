#pragma once

#include <duckdb.h>

#include <string>
#include <vector>

namespace ainode::test {

// A connection to a real DuckDB with the extension loaded. Failures throw an Error.
class Database {
 public:
  explicit Database(const std::string& path = ":memory:", bool read_only = false);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  void execute(const std::string& sql) const;
  // A line for each row, with " | " between columns and NULL spelled out.
  std::vector<std::string> rows(const std::string& query) const;
  double number(const std::string& query) const;
  // From any thread.
  void interrupt() const { duckdb_interrupt(connection_); }

 private:
  duckdb_database database_ = nullptr;
  duckdb_connection connection_ = nullptr;
};

}  // namespace ainode::test
