#pragma once

#include <map>
#include <string>
#include <vector>

#include "ainode/cli/files/input_table.h"

namespace ainode {

// A call of one of the SQL functions on the loaded file, with the flags as its arguments.
class Call {
 public:
  Call(const InputTable& input, const FileOptions& options);

  void set(const std::string& argument, std::string_view text) {
    arguments_[argument] = sql_text(text);
  }
  // An empty list changes nothing.
  void set_list(const std::string& argument, const std::vector<std::string>& texts);
  void unset(std::initializer_list<const char*> arguments);
  bool has(const std::string& argument) const { return arguments_.contains(argument); }
  // `ainode evaluate` shows an average as a+b, so the other commands take that too.
  void read_plus_as_average(const FileOptions& options);
  // Drops the other keys of `options`, which are for one model.
  void keep_only_season();

  // An aggregate over its results: the ids of its models, whatever stood in for them on some
  // series.
  std::string model_in_sql() const;
  std::string sql(std::string_view function, std::string_view source = "input") const;

 private:
  // As SQL.
  std::map<std::string, std::string> arguments_;
};

}  // namespace ainode
