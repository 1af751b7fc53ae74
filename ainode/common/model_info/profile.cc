#include "ainode/common/model_info/profile.h"

#include <algorithm>
#include <cmath>

#include "ainode/common/base/error.h"

namespace ainode {
namespace {

// Shapes that were not measured round, align and choose their kernels a little differently.
constexpr double kHeadroom = 1.06;

double ratio(int64_t quantity, int64_t other) {
  return static_cast<double>(quantity) / static_cast<double>(other);
}

// The bytes for each further unit of one of a batch's measures; not negative.
double rise(const BatchSample& from, const BatchSample& to, int64_t PassSize::* measure) {
  const int64_t run = to.size.*measure - from.size.*measure;
  return run > 0 ? std::max(ratio(to.peak_bytes - from.peak_bytes, run), 0.0) : 0;
}

// A squared term shows as bytes per token that rise with length.
double fit_pairs(const std::vector<BatchSample>& growing) {
  if (growing.size() < 3) return 0;
  const auto& [shorter, shorter_bytes] = growing[growing.size() - 2];
  const auto& [longer, longer_bytes] = growing.back();
  const double gain = ratio(longer_bytes, longer.tokens) - ratio(shorter_bytes, shorter.tokens);
  const double run =
      ratio(longer.token_pairs, longer.tokens) - ratio(shorter.token_pairs, shorter.tokens);
  return gain > 0 && run > 0 ? gain / run : 0;
}

RowCost fit_rows(const WarmUpSamples& samples) {
  const BatchSample& first = samples.tiny.front();
  const BatchSample& last = samples.tiny.back();
  RowCost cost;
  if (samples.growing.empty()) {
    cost.bytes_per_token = ratio(first.peak_bytes, first.size.tokens);
    return cost;
  }
  const BatchSample& longest = samples.growing.back();
  cost.bytes_per_token = std::min(rise(first, samples.growing.front(), &PassSize::tokens),
                                  ratio(longest.peak_bytes, longest.size.tokens));
  const auto without_tokens = [&](const BatchSample& sample) {
    return BatchSample{sample.size,
                       sample.peak_bytes - std::llround(cost.bytes_per_token *
                                                        static_cast<double>(sample.size.tokens))};
  };
  for (const BatchSample& sample : samples.tiny) {
    cost.bytes_per_early_row =
        std::max(cost.bytes_per_early_row, rise({}, without_tokens(sample), &PassSize::rows));
  }
  const BatchSample before =
      samples.tiny.size() > 1 ? samples.tiny[samples.tiny.size() - 2] : BatchSample();
  cost.bytes_per_row = rise(without_tokens(before), without_tokens(last), &PassSize::rows);
  for (const BatchSample& sample : samples.tiny) {
    cost.fixed_bytes =
        std::max(cost.fixed_bytes, static_cast<double>(without_tokens(sample).peak_bytes) -
                                       cost.bytes_per_row * static_cast<double>(sample.size.rows));
  }
  return cost;
}

// The lowest line from the fixed part of `cost` that is above the samples which its rows leave
// unexplained.
BatchCost fit_tokens(BatchCost cost, const std::vector<BatchSample>& samples) {
  const BatchCost without_tokens{cost.fixed_bytes, 0, cost.bytes_per_token_pair};
  cost.bytes_per_token = cost.rows.bytes_per_token;
  for (const auto& [size, peak_bytes] : samples) {
    if (peak_bytes <= cost.rows.bytes(size)) continue;
    cost.bytes_per_token =
        std::max(cost.bytes_per_token, ratio(peak_bytes - without_tokens.bytes(size), size.tokens));
  }
  return cost;
}

double worst_excess(const BatchCost& cost, const std::vector<BatchSample>& samples) {
  double worst = 0;
  for (const auto& [size, peak_bytes] : samples)
    worst = std::max(worst, ratio(cost.bytes(size), peak_bytes));
  return worst;
}

// The rise from each sample to the next, or all that the other terms leave of the first.
double fit_cached_tokens(const BatchCost& cost, const std::vector<BatchSample>& cached) {
  double most = 0;
  for (size_t i = 0; i < cached.size(); ++i) {
    const BatchSample before = i > 0 ? cached[i - 1] : BatchSample{{}, cost.bytes(cached[i].size)};
    most = std::max(most, rise(before, cached[i], &PassSize::cached_tokens));
  }
  return most;
}

}  // namespace

int64_t RowCost::bytes(const PassSize& size) const {
  const auto count = static_cast<double>(size.rows);
  return std::llround(std::min(bytes_per_early_row * count, fixed_bytes + bytes_per_row * count) +
                      bytes_per_token * static_cast<double>(size.tokens));
}

int64_t BatchCost::bytes(const PassSize& size) const {
  const double growing_bytes = bytes_per_token * static_cast<double>(size.tokens) +
                               bytes_per_token_pair * static_cast<double>(size.token_pairs) +
                               bytes_per_cached_token * static_cast<double>(size.cached_tokens);
  return std::max<int64_t>(fixed_bytes + std::llround(growing_bytes), rows.bytes(size));
}

BatchCost fit_batch_cost(WarmUpSamples samples) {
  AINODE_ASSERT(!samples.tiny.empty());
  for (std::vector<BatchSample>* kind :
       {&samples.tiny, &samples.growing, &samples.others, &samples.cached}) {
    for (BatchSample& sample : *kind)
      sample.peak_bytes = std::llround(static_cast<double>(sample.peak_bytes) * kHeadroom);
  }
  std::vector<BatchSample> all = samples.growing;
  all.insert(all.end(), samples.others.begin(), samples.others.end());

  // How much of the smallest batch is fixed is found by trial.
  constexpr int64_t kTrials = 16;
  BatchCost trial{.bytes_per_token_pair = fit_pairs(samples.growing), .rows = fit_rows(samples)};
  BatchCost best = fit_tokens(trial, all);
  for (int64_t share = 1; share <= kTrials; ++share) {
    trial.fixed_bytes = samples.tiny.front().peak_bytes * share / kTrials;
    const BatchCost cost = fit_tokens(trial, all);
    if (worst_excess(cost, all) < worst_excess(best, all)) best = cost;
  }
  best.bytes_per_cached_token = fit_cached_tokens(best, samples.cached);
  return best;
}

Profile worse_of(const Profile& one, const Profile& other) {
  Profile both = std::max(one, other, [](const Profile& a, const Profile& b) {
    return a.idle_bytes() < b.idle_bytes();
  });
  both.tokens_per_second = std::min(one.tokens_per_second, other.tokens_per_second);
  both.batch.fixed_bytes = std::max(one.batch.fixed_bytes, other.batch.fixed_bytes);
  for (const auto term : {&BatchCost::bytes_per_token, &BatchCost::bytes_per_token_pair,
                          &BatchCost::bytes_per_cached_token}) {
    both.batch.*term = std::max(one.batch.*term, other.batch.*term);
  }
  for (const auto term : {&RowCost::bytes_per_early_row, &RowCost::fixed_bytes,
                          &RowCost::bytes_per_row, &RowCost::bytes_per_token}) {
    both.batch.rows.*term = std::max(one.batch.rows.*term, other.batch.rows.*term);
  }
  return both;
}

}  // namespace ainode
