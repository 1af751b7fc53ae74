#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ainode/worker/backends/backend.h"

namespace ainode {

// Consecutive tokens, or consecutive rows.
struct IndexRange {
  int32_t first = 0;
  int32_t count = 0;
  int32_t end() const { return first + count; }
};

// Where the rows of a batch lie among its packed tokens.
struct TokenMap {
  // Back to back.
  std::vector<IndexRange> rows;
  // By token: its patch's place in its row.
  std::vector<int32_t> positions;

  int32_t token_count() const { return static_cast<int32_t>(positions.size()); }
  // Makes a row of the positions added since the last one.
  void end_row();
  // How many tokens lie before the first of `groups`, which are ranges of rows; all if it is empty.
  int32_t tokens_before(std::span<const IndexRange> groups) const {
    return groups.empty() ? token_count() : rows[groups.front().first].first;
  }
};

// Each query sees the keys of the row with the same number.
AttentionLayout within_rows(const TokenMap& queries, const TokenMap& keys);

// Each token sees those at its position in the rows of its group. `groups` are back-to-back ranges
// of rows that run to the last row. Tokens are numbered from the first group's first.
AttentionLayout across_rows(const TokenMap& tokens, std::span<const IndexRange> groups);

}  // namespace ainode
