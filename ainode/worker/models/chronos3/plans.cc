#include "ainode/worker/models/chronos3/plans.h"

#include <ATen/ops/cat.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <ranges>

#include "ainode/worker/backends/rotary.h"
#include "ainode/worker/backends/upload.h"

namespace ainode {
namespace {

float log_gain(int64_t keys, double base) {
  return static_cast<float>(std::log(static_cast<double>(keys)) / std::log(base));
}

// The rotary_table of the positions from `first` to `last`. Every other pair, from
// `first_still` on, gets a sine of 0 and a cosine of `still_cosine`.
std::vector<float> alternate_pairs(const Chronos3Spec& spec, int32_t first, int32_t last,
                                   int64_t first_still, float still_cosine) {
  std::vector<float> table =
      rotary_table(std::views::iota(first, last + 1), spec.rotary_base, spec.head_width);
  for (int64_t i = first_still; i < std::ssize(table); i += 2)
    table[i] = i % spec.head_width < spec.head_width / 2 ? still_cosine : 0;
  return table;
}

// The position of the first patch that has a value, in any of `rows`. The prefix lies just before.
int32_t first_observed(const Chronos3Spec& spec, const Patches& patches, IndexRange rows) {
  const TokenMap& tokens = patches.tokens();
  int32_t first = tokens.positions[patches.reg_tokens()[rows.first]] - 1;
  for (int32_t row = rows.first; row < rows.end(); ++row) {
    const int32_t token = tokens.rows[row].first + spec.prefix_tokens;
    if (token < patches.reg_tokens()[row]) {
      first = std::min(first, tokens.positions[token]);
    } else if (!spec.anchor_skips_empty_rows) {
      first = 0;
    }
  }
  return first;
}

// By token: its entry in a table of the positions from -1 on.
std::vector<int32_t> time_entries(const Chronos3Spec& spec, const Patches& patches) {
  const TokenMap& tokens = patches.tokens();
  std::vector<int32_t> entries = tokens.positions;
  for (int32_t& entry : entries) ++entry;
  const auto place_prefix = [&](IndexRange rows) {
    const int32_t entry = first_observed(spec, patches, rows);
    for (int32_t row = rows.first; row < rows.end(); ++row)
      std::fill_n(entries.begin() + tokens.rows[row].first, spec.prefix_tokens, entry);
  };
  const std::vector<IndexRange>& groups = patches.groups();
  const int64_t lone_rows = groups.empty() ? std::ssize(tokens.rows) : groups.front().first;
  for (int32_t row = 0; row < lone_rows; ++row) place_prefix({row, 1});
  for (const IndexRange& group : groups) place_prefix(group);
  return entries;
}

}  // namespace

AttentionPlan plan_along_rows(const Chronos3Spec& spec, const Backend& backend,
                              const Patches& patches, bool future_only) {
  const TokenMap& tokens = patches.tokens();
  const TokenMap& queried = future_only ? patches.future_map() : tokens;
  std::vector<float> gains;
  for (size_t row = 0; row < tokens.rows.size(); ++row) {
    // The future tokens are keys too, but are not counted.
    const int64_t keys = patches.reg_tokens()[row] + 1 - tokens.rows[row].first;
    gains.insert(gains.end(), queried.rows[row].count, log_gain(keys, spec.time_log_base));
  }
  const std::vector<at::Tensor> halves =
      upload(backend, alternate_pairs(spec, -1, std::ranges::max(tokens.positions), 1, 1))
          .view({-1, 1, spec.head_width})
          .chunk(2, 2);
  const at::Tensor table = rotation_table(halves[0], halves[1]);
  const at::Tensor entries = upload(backend, time_entries(spec, patches));
  AttentionPlan plan{backend.attention(within_rows(queried, tokens), {spec.head_width}),
                     {table, entries, upload(backend, gains)},
                     {table, entries, table.new_ones({tokens.token_count()})}};
  if (future_only) {
    plan.queried_tokens = upload(backend, patches.future_tokens());
    plan.queries.entries = entries.index_select(0, plan.queried_tokens);
  }
  return plan;
}

AttentionPlan plan_across_rows(const Chronos3Spec& spec, const Backend& backend,
                               const TokenMap& computed, std::span<const IndexRange> groups,
                               const at::Tensor& table) {
  AttentionLayout layout = across_rows(computed, groups);
  std::vector<float> gains(layout.queries.size());
  for (const AttentionLayout::Segment& segment : layout.segments) {
    const float gain = log_gain(segment.key_count, spec.group_log_base);
    for (int32_t i = 0; i < segment.query_count; ++i)
      gains[layout.queries[segment.first_query + i]] = gain;
  }
  // The prefix is not turned.
  std::vector<int32_t> entries;
  for (int32_t row = groups.front().first; row < groups.back().end(); ++row) {
    for (int32_t token = computed.rows[row].first; token < computed.rows[row].end(); ++token)
      entries.push_back(computed.positions[token] < 0 ? 0 : 1 + row - groups.front().first);
  }
  const HeadRotations queries{table, upload(backend, entries), upload(backend, gains)};
  return {backend.attention(std::move(layout), {spec.head_width}),
          queries,
          {table, queries.entries, queries.gains.new_ones(queries.gains.sizes())}};
}

SeriesPhases::SeriesPhases(const Chronos3Spec& spec, const Backend& backend, const Patches& patches,
                           int64_t heads)
    : rows_(patches.groups().back().end() - patches.groups().front().first) {
  const TokenMap& tokens = patches.tokens();
  const int32_t origin = tokens.tokens_before(patches.groups());
  std::vector<int32_t> ages(tokens.token_count() - origin);
  AttentionLayout layout;
  for (int32_t query = 0; query < rows_; ++query) {
    const int32_t row = patches.groups().front().first + query;
    const auto reg_token = static_cast<int32_t>(patches.reg_tokens()[row]);
    // A row without values takes the REG token, whose age of 0 adds nothing to the mean.
    const int32_t first = tokens.rows[row].first + spec.prefix_tokens;
    const int32_t count = std::max(reg_token - first, 1);
    layout.segments.push_back({query, 1, static_cast<int32_t>(layout.keys.size()), count});
    layout.queries.push_back(query);
    for (int32_t token = first; token < first + count; ++token) {
      layout.keys.push_back(token - origin);
      ages[token - origin] = tokens.positions[reg_token] - tokens.positions[token];
    }
  }
  std::vector<float> clock = alternate_pairs(spec, 0, std::ranges::max(ages), 0, 0);
  std::fill_n(clock.begin(), spec.head_width, 0);
  clock_ = upload(backend, clock).view({-1, 1, spec.head_width});
  ages_ = upload(backend, ages);
  mean_ = backend.attention(std::move(layout), {spec.head_width});
  table_ = clock_.new_empty({1 + rows_, heads, 2 * spec.head_width});
}

void SeriesPhases::update(const at::Tensor& signals) {
  const at::Tensor terms = signals.unsqueeze(2).mul(clock_.index_select(0, ages_)).flatten(1);
  const at::Tensor zeros = terms.new_zeros({rows_, terms.size(1)});
  // The mean of 0 that goes first gives the entry that turns nothing.
  const std::vector<at::Tensor> parts =
      at::cat({zeros.slice(0, 0, 1), mean_->apply(zeros, terms, terms)})
          .unflatten(1, {signals.size(1), -1})
          .chunk(2, 2);
  const at::Tensor real = parts[0].add(1);
  const at::Tensor length = real.square().add_(parts[1].square()).clamp_min_(FLT_MIN).sqrt_();
  table_.copy_(rotation_table(real.div(length), parts[1].div(length)));
}

}  // namespace ainode
