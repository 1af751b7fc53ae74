#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ainode {

// The flags of the file commands.
struct FileOptions {
  std::string path;

  // What is not given is found from the file.
  std::optional<std::string> sheet;
  std::optional<std::string> encoding;
  std::optional<char> delimiter;
  std::optional<char> decimal_mark;
  std::optional<std::string> date_format;

  // The arguments of the SQL function, by their names there. A column's name is as the user gave
  // it.
  std::map<std::string, std::string> arguments;
  std::map<std::string, std::vector<std::string>> lists;

  std::optional<std::string> output;
  std::optional<std::string> plot;
  bool guards_formulas = true;
  bool wants_json = false;

  std::optional<std::string> argument(const std::string& name) const {
    const auto found = arguments.find(name);
    return found == arguments.end() ? std::nullopt : std::optional(found->second);
  }
  std::vector<std::string> list(const std::string& name) const {
    return lists.contains(name) ? lists.at(name) : std::vector<std::string>();
  }
};

}  // namespace ainode
