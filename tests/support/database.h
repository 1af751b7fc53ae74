#pragma once

#include <string>
#include <vector>

#include "ainode/cli/files/database.h"

namespace ainode::test {

class Database : public ainode::Database {
 public:
  using ainode::Database::Database;

  // A line for each row, with " | " between columns and NULL spelled out.
  std::vector<std::string> rows(const std::string& query) const;
  double number(const std::string& query) const { return std::stod(rows(query).at(0)); }
};

}  // namespace ainode::test
