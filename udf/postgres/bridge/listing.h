#pragma once

#include <string_view>
#include <vector>

#include "ainode/client/listings.h"
#include "udf/postgres/bridge/bridge.h"

namespace ainode::postgres {

// What a node lists, as cells.
class Listing {
 public:
  // Asks the node, as ainode_list says.
  Listing(std::string_view name, const AinodeSettings& settings, bool sees_all);
  Listing(const Listing&) = delete;
  Listing& operator=(const Listing&) = delete;

  AinodeListing view() const;

 private:
  template <typename Status>
  void fill(const std::vector<Status>& statuses);

  std::vector<Row> rows_;
  std::vector<AinodeColumn> columns_;
  // They point into rows_.
  std::vector<AinodeCell> cells_;
};

}  // namespace ainode::postgres
