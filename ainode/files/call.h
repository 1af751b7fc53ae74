#pragma once

#include <map>
#include <string>
#include <vector>

#include "ainode/files/input_table.h"

namespace ainode {

// A call of one of the SQL functions on the loaded file, with the flags as its arguments.
class Call {
 public:
  Call(const InputTable& input, const FileOptions& options);

  void set(const std::string& argument, std::string_view text) {
    arguments_[argument] = sql_text(text);
  }
  void unset(std::initializer_list<const char*> arguments);

  std::string sql(std::string_view function, std::string_view source = "input") const;

 private:
  void set_list(const std::string& argument, const std::vector<std::string>& texts);

  // As SQL.
  std::map<std::string, std::string> arguments_;
};

// Sets the database up for a command: its zone, its spill folder and, on a terminal, a progress
// bar.
void prepare_session(const Database& database, const FileOptions& options);

// Notes each status and message of `results`, which has a row for each series, with an example.
void report_statuses(const Database& database, std::string_view results, const InputTable& input);

// The names of a result table's columns.
std::vector<std::string> columns_of(const Database& database, std::string_view table);

}  // namespace ainode
