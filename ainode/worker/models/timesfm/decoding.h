#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "ainode/worker/models/continuation.h"
#include "ainode/worker/models/scaling.h"
#include "ainode/worker/models/timesfm/spec.h"

namespace ainode {

// The host's side of a TimesFM request. The first pass reads the context, and each later one the
// medians of the pass before. Tokens are [patch][sign]: the series, then any negated copy. Their
// features are the values, then the padding bits.
class Decoding final : public Continuation {
 public:
  Decoding(const TimesFmSpec& spec, const Request& request);

  // The number of the next pass, from 0.
  int64_t pass() const { return steps_done() / spec_.steps_per_pass; }
  // [sign][width]: the state of the context's last token, which is all that the quantile head
  // reads. Zeros before the first pass.
  const std::vector<float>& summary() const { return summary_; }

  // Takes that pass's [sign][point head, quantile head, summary].
  void advance(std::span<const float> outputs);

 private:
  // The running mean and deviation of the values that one sign has read.
  struct Moments {
    void add(double value);
    double deviation() const;

    double count = 0;
    double mean = 0;
    double squares = 0;
  };
  static constexpr size_t kMostSigns = 2;
  using BySign = std::array<std::vector<double>, kMostSigns>;

  void prepare(const BySign& values);
  void write_step(int64_t step, const BySign& points, const BySign& spreads);

  const TimesFmSpec& spec_;
  Scaling scaling_;
  bool is_nonnegative_ = false;
  std::array<Moments, kMostSigns> moments_;
  double context_deviation_ = 0;
  std::vector<float> summary_;
  // Each level's mean distance from the median, over the quantile head's last pass.
  std::vector<double> last_reach_;
};

}  // namespace ainode
