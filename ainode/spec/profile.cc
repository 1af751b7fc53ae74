#include "ainode/spec/profile.h"

#include <algorithm>
#include <cmath>

#include "ainode/base/error.h"

namespace ainode {
namespace {

// Shapes that were not measured round, align and choose their kernels a little differently.
constexpr double kHeadroom = 1.06;

double ratio(int64_t quantity, int64_t other) {
  return static_cast<double>(quantity) / static_cast<double>(other);
}

// The bytes for each further unit of one of a step's measures; not negative.
double rise(const StepSample& from, const StepSample& to, int64_t PassSize::* measure) {
  const int64_t run = to.size.*measure - from.size.*measure;
  return run > 0 ? std::max(ratio(to.peak_bytes - from.peak_bytes, run), 0.0) : 0;
}

// A squared term shows as bytes per token that rise with length.
double fit_pairs(const std::vector<StepSample>& growing) {
  if (growing.size() < 3) return 0;
  const auto& [shorter, shorter_bytes] = growing[growing.size() - 2];
  const auto& [longer, longer_bytes] = growing.back();
  const double gain = ratio(longer_bytes, longer.tokens) - ratio(shorter_bytes, shorter.tokens);
  const double run =
      ratio(longer.token_pairs, longer.tokens) - ratio(shorter.token_pairs, shorter.tokens);
  return gain > 0 && run > 0 ? gain / run : 0;
}

RowCost fit_rows(const Samples& samples) {
  const StepSample& first = samples.tiny.front();
  const StepSample& last = samples.tiny.back();
  RowCost cost;
  if (samples.growing.empty()) {
    cost.bytes_per_token = ratio(first.peak_bytes, first.size.tokens);
    return cost;
  }
  const StepSample& longest = samples.growing.back();
  cost.bytes_per_token = std::min(rise(first, samples.growing.front(), &PassSize::tokens),
                                  ratio(longest.peak_bytes, longest.size.tokens));
  const auto without_tokens = [&](const StepSample& sample) {
    return StepSample{sample.size,
                      sample.peak_bytes - std::llround(cost.bytes_per_token *
                                                       static_cast<double>(sample.size.tokens))};
  };
  for (const StepSample& sample : samples.tiny) {
    cost.bytes_per_early_row =
        std::max(cost.bytes_per_early_row, rise({}, without_tokens(sample), &PassSize::rows));
  }
  const StepSample before =
      samples.tiny.size() > 1 ? samples.tiny[samples.tiny.size() - 2] : StepSample();
  cost.bytes_per_row = rise(without_tokens(before), without_tokens(last), &PassSize::rows);
  for (const StepSample& sample : samples.tiny) {
    cost.fixed_bytes =
        std::max(cost.fixed_bytes, static_cast<double>(without_tokens(sample).peak_bytes) -
                                       cost.bytes_per_row * static_cast<double>(sample.size.rows));
  }
  return cost;
}

// The lowest line from the fixed part of `cost` that is above the samples which its rows leave
// unexplained.
StepCost fit_tokens(StepCost cost, const std::vector<StepSample>& samples) {
  const StepCost without_tokens{cost.fixed_bytes, 0, cost.bytes_per_token_pair};
  cost.bytes_per_token = cost.rows.bytes_per_token;
  for (const auto& [size, peak_bytes] : samples) {
    if (peak_bytes <= cost.rows.bytes(size)) continue;
    cost.bytes_per_token =
        std::max(cost.bytes_per_token, ratio(peak_bytes - without_tokens.bytes(size), size.tokens));
  }
  return cost;
}

double worst_excess(const StepCost& cost, const std::vector<StepSample>& samples) {
  double worst = 0;
  for (const auto& [size, peak_bytes] : samples)
    worst = std::max(worst, ratio(cost.bytes(size), peak_bytes));
  return worst;
}

// The rise from each sample to the next, or all that the other terms leave of the first.
double fit_cached_tokens(const StepCost& cost, const std::vector<StepSample>& cached) {
  double most = 0;
  for (size_t i = 0; i < cached.size(); ++i) {
    const StepSample before = i > 0 ? cached[i - 1] : StepSample{{}, cost.bytes(cached[i].size)};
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

int64_t StepCost::bytes(const PassSize& size) const {
  const double growing_bytes = bytes_per_token * static_cast<double>(size.tokens) +
                               bytes_per_token_pair * static_cast<double>(size.token_pairs) +
                               bytes_per_cached_token * static_cast<double>(size.cached_tokens);
  return std::max<int64_t>(fixed_bytes + std::llround(growing_bytes), rows.bytes(size));
}

StepCost fit_step_cost(Samples samples) {
  AINODE_ASSERT(!samples.tiny.empty());
  for (std::vector<StepSample>* kind :
       {&samples.tiny, &samples.growing, &samples.others, &samples.cached}) {
    for (StepSample& sample : *kind)
      sample.peak_bytes = std::llround(static_cast<double>(sample.peak_bytes) * kHeadroom);
  }
  std::vector<StepSample> all = samples.growing;
  all.insert(all.end(), samples.others.begin(), samples.others.end());

  // How much of the smallest step is fixed is found by trial.
  constexpr int64_t kTrials = 16;
  StepCost trial{.bytes_per_token_pair = fit_pairs(samples.growing), .rows = fit_rows(samples)};
  StepCost best = fit_tokens(trial, all);
  for (int64_t share = 1; share <= kTrials; ++share) {
    trial.fixed_bytes = samples.tiny.front().peak_bytes * share / kTrials;
    const StepCost cost = fit_tokens(trial, all);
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
  both.step.fixed_bytes = std::max(one.step.fixed_bytes, other.step.fixed_bytes);
  for (const auto term : {&StepCost::bytes_per_token, &StepCost::bytes_per_token_pair,
                          &StepCost::bytes_per_cached_token}) {
    both.step.*term = std::max(one.step.*term, other.step.*term);
  }
  for (const auto term : {&RowCost::bytes_per_early_row, &RowCost::fixed_bytes,
                          &RowCost::bytes_per_row, &RowCost::bytes_per_token}) {
    both.step.rows.*term = std::max(one.step.rows.*term, other.step.rows.*term);
  }
  return both;
}

}  // namespace ainode
