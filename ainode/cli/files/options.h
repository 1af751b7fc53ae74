#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ainode {

// The flags of `ainode forecast` and `ainode evaluate`.
struct FileOptions {
  std::string path;

  // What is not given is found from the file.
  std::optional<std::string> encoding;
  std::optional<char> delimiter;
  std::optional<char> decimal_mark;
  std::optional<std::string> date_format;

  std::optional<std::string> time_col;
  std::optional<std::string> value_col;
  std::optional<std::vector<std::string>> id_cols;
  std::vector<std::string> future_covariate_cols;
  std::vector<std::string> past_covariate_cols;

  std::vector<std::string> models;
  std::vector<std::string> quantiles;
  // The other arguments of the SQL function, by their names there.
  std::map<std::string, std::string> arguments;

  std::optional<std::string> output;
  std::optional<std::string> plot;
  bool guards_formulas = true;

  std::optional<std::string> argument(const std::string& name) const {
    const auto found = arguments.find(name);
    return found == arguments.end() ? std::nullopt : std::optional(found->second);
  }
};

}  // namespace ainode
