#include "ainode/worker/models/t0/plans.h"

#include <cmath>
#include <ranges>

#include "ainode/worker/backends/rotary.h"
#include "ainode/worker/backends/upload.h"

namespace ainode {
namespace {

constexpr double kT0RotaryBase = 10'000;
// Over this many positions, a channel's factor changes by its decay.
constexpr double kDecayLength = 512;

// `direction` is 1 for queries and -1 for keys. The package counts the factors' positions from the
// middle of the row, but that origin cancels in every score.
at::Tensor xpos_table(const T0Spec& spec, const Backend& backend, double direction) {
  const int64_t width = spec.head_width();
  const int64_t positions = (spec.context_limit + spec.steps_per_pass) / spec.patch_length;
  const std::vector<int64_t> order = T0Planner::pair_order(width);
  std::vector<float> factors;
  for (int64_t position = 0; position < positions; ++position) {
    for (const int64_t channel : order) {
      const int64_t index = spec.decays_by_pair ? channel / 2 : channel % (width / 2);
      const double decay =
          (static_cast<double>(2 * index) / static_cast<double>(width) + 0.4) / 1.4;
      factors.push_back(static_cast<float>(
          std::pow(decay, direction * static_cast<double>(position) / kDecayLength)));
    }
  }
  const auto by_position = [&](const std::vector<float>& numbers) {
    return upload(backend, numbers).view({positions, 1, width});
  };
  const std::vector<at::Tensor> halves =
      by_position(rotary_table(std::views::iota(int64_t{0}, positions), kT0RotaryBase, width))
          .chunk(2, 2);
  return rotation_table(halves[0], halves[1]).mul_(by_position(factors).repeat({1, 1, 2}));
}

}  // namespace

T0Planner::T0Planner(const T0Spec& spec, const Backend& backend)
    : backend_(backend),
      head_width_(spec.head_width()),
      query_table_(xpos_table(spec, backend, 1)),
      key_table_(xpos_table(spec, backend, -1)) {}

std::vector<int64_t> T0Planner::pair_order(int64_t head_width) {
  std::vector<int64_t> order;
  for (const int64_t first : {0, 1}) {
    for (int64_t channel = first; channel < head_width; channel += 2) order.push_back(channel);
  }
  return order;
}

HeadRotations T0Planner::rotations(const at::Tensor& table,
                                   const std::vector<int32_t>& positions) const {
  return {table, upload(backend_, positions), table.new_ones({std::ssize(positions)})};
}

AttentionPlan T0Planner::along_time(const T0Rows::Kind& rows, bool is_causal,
                                    bool predicting_only) const {
  const TokenMap& queried = predicting_only ? rows.predicting : rows.all;
  return {backend_.attention(within_rows(queried, rows.all),
                             {.head_width = head_width_, .is_causal = is_causal}),
          rotations(query_table_, queried.positions), rotations(key_table_, rows.all.positions),
          predicting_only ? upload(backend_, rows.predicting_tokens) : at::Tensor()};
}

AttentionPlan T0Planner::across_rows(const TokenMap& causal, const TokenMap& known,
                                     std::span<const T0Rows::Group> groups) const {
  const int32_t origin = causal.rows[groups.front().causal.first].first;
  AttentionLayout layout;
  // A row's positions are consecutive.
  const auto tokens_at = [](const TokenMap& map, IndexRange rows, int32_t position,
                            int32_t offset) {
    std::vector<int32_t> tokens;
    for (const IndexRange& row : std::span(map.rows).subspan(rows.first, rows.count)) {
      const int32_t index = position - map.positions[row.first];
      if (index >= 0 && index < row.count) tokens.push_back(offset + row.first + index);
    }
    return tokens;
  };
  // The queries see each other, and `others`.
  const auto add_segment = [&](const std::vector<int32_t>& queries,
                               const std::vector<int32_t>& others) {
    if (queries.empty()) return;
    const auto count = [](const auto& tokens) { return static_cast<int32_t>(tokens.size()); };
    layout.segments.push_back({count(layout.queries), count(queries), count(layout.keys),
                               count(queries) + count(others)});
    layout.queries.insert(layout.queries.end(), queries.begin(), queries.end());
    layout.keys.insert(layout.keys.end(), queries.begin(), queries.end());
    layout.keys.insert(layout.keys.end(), others.begin(), others.end());
  };
  for (const T0Rows::Group& group : groups) {
    // A known covariate may end one token after the causal rows.
    const int32_t last = causal.positions[causal.rows[group.causal.first].end() - 1] + 1;
    for (int32_t position = 0; position <= last; ++position) {
      const std::vector<int32_t> covariates =
          tokens_at(known, group.known, position, causal.token_count() - origin);
      add_segment(tokens_at(causal, group.causal, position, -origin), covariates);
      add_segment(covariates, {});
    }
  }
  const HeadRotations none = rotations(query_table_, std::vector<int32_t>(layout.queries.size()));
  return {backend_.attention(std::move(layout), {head_width_}), none, none};
}

}  // namespace ainode
