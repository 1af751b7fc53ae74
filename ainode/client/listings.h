#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "gen/ainode_types.h"

// Pools, jobs and models as rows, so that SQL and the command line's JSON have the same columns.
namespace ainode {

// With the address of the node that it is on.
template <typename Status>
struct Listed : Status {
  Listed() = default;
  Listed(const Status& status, std::string address) : Status(status), node(std::move(address)) {}

  std::string node;
};
using ListedPool = Listed<api::PoolStatus>;
using ListedJob = Listed<api::JobStatus>;

struct Timestamp {
  int64_t utc_microseconds = 0;
};

struct Field {
  std::string_view name;
  // Its alternative is the column's type, also where it is null.
  std::variant<std::string, int64_t, double, bool, Timestamp, std::vector<int32_t>> value;
  bool is_set = true;
};
using Row = std::vector<Field>;

Row row_of(const ListedPool& pool);
Row row_of(const ListedJob& job);
Row row_of(const api::ModelInfo& model);

template <typename Status>
std::vector<Row> rows_of(const std::vector<Status>& statuses) {
  std::vector<Row> rows;
  rows.reserve(statuses.size());
  for (const Status& status : statuses) rows.push_back(row_of(status));
  return rows;
}

}  // namespace ainode
