#include "ainode/worker/models/token_map.h"

#include <algorithm>
#include <numeric>

namespace ainode {
namespace {

std::vector<int32_t> counting_to(int32_t count) {
  std::vector<int32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

void TokenMap::end_row() {
  const int32_t first = rows.empty() ? 0 : rows.back().end();
  rows.push_back({first, token_count() - first});
}

AttentionLayout within_rows(const TokenMap& queries, const TokenMap& keys) {
  AttentionLayout layout{.queries = counting_to(queries.token_count()),
                         .keys = counting_to(keys.token_count()),
                         .query_positions = queries.positions,
                         .key_positions = keys.positions};
  for (size_t row = 0; row < queries.rows.size(); ++row) {
    layout.segments.push_back({queries.rows[row].first, queries.rows[row].count,
                               keys.rows[row].first, keys.rows[row].count});
  }
  return layout;
}

AttentionLayout across_rows(const TokenMap& tokens, std::span<const IndexRange> groups) {
  const int32_t origin = tokens.tokens_before(groups);
  const auto position_of = [&](int32_t token) { return tokens.positions[origin + token]; };
  AttentionLayout layout{.queries = counting_to(tokens.token_count() - origin)};
  std::vector<int32_t>& order = layout.queries;

  for (const IndexRange& group : groups) {
    const int32_t begin = tokens.rows[group.first].first - origin;
    const int32_t end = tokens.rows[group.end() - 1].end() - origin;
    std::ranges::stable_sort(order.begin() + begin, order.begin() + end, {}, position_of);
    for (int32_t first = begin, next = begin; first < end; first = next) {
      while (next < end && position_of(order[next]) == position_of(order[first])) ++next;
      layout.segments.push_back({first, next - first, first, next - first});
    }
  }
  layout.keys = order;
  return layout;
}

}  // namespace ainode
