#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace ainode {

using RequestId = uint64_t;

// The dimensions of a Request, which are all that its cost depends on.
struct RequestShape {
  // Targets come first; the other rows are covariates.
  int64_t rows = 1;
  int64_t targets = 1;
  int64_t context_length = 0;
  int64_t horizon = 0;
  // For the models that take them.
  int64_t season = 1;
  int64_t samples = 10;
  // If not, a family may depart from its maker's package where that is far quicker or safer.
  bool follows_package = true;
};

// One model input on a regular grid. NaN is a missing value; nothing is infinite.
struct Request {
  RequestShape shape;
  // [row][context_length], oldest first.
  std::vector<double> context;
  // [row][horizon]: what is known in advance. Empty when there are no covariates.
  std::vector<double> future;
  uint64_t seed = 0;
  // Whether the model sees the values centred and scaled, where it has the choice.
  bool revin = true;
  // In the classical pool: an index into ClassicalSpec::kMethods. The pool's queue sets it.
  uint8_t method = 0;
  // By row, if there are several targets: how many steps of NaN come before its series began, and
  // so are not missing values. Less than context_length.
  std::vector<int64_t> padding;
};

// [target][line][step], in the input's units. ModelSpec::output says what the lines are.
using Prediction = std::vector<double>;

// The size of one pass of the model, for one request or summed over a batch. A token is one patch
// of one row.
struct PassSize {
  int64_t tokens = 0;
  // Query and key pairs in attention, for kernels whose memory grows with the square of a length.
  int64_t token_pairs = 0;
  // Tokens of earlier passes, whose keys and values it reads.
  int64_t cached_tokens = 0;
  // The sequences that the tokens form, or the output patches if the head takes much for each.
  int64_t rows = 0;
  // Work that takes time but no memory, such as sampling, as the number of tokens that take as
  // long.
  int64_t further_effort = 0;

  int64_t effort() const { return tokens + further_effort; }
  PassSize operator+(const PassSize& other) const {
    return {tokens + other.tokens, token_pairs + other.token_pairs,
            cached_tokens + other.cached_tokens, rows + other.rows,
            further_effort + other.further_effort};
  }
  PassSize operator*(int64_t count) const {
    return {tokens * count, token_pairs * count, cached_tokens * count, rows * count,
            further_effort * count};
  }
};

// Upper bounds on the passes and memory that a request takes, known from its shape.
struct Work {
  int64_t passes = 1;
  PassSize first_pass;
  PassSize later_pass;
  // Held in the worker from the first pass to the last.
  int64_t state_bytes = 0;
  // The part of `state_bytes` that is tensors.
  int64_t cache_bytes = 0;
  int64_t input_bytes = 0;
  int64_t output_bytes = 0;

  int64_t total_effort() const { return first_pass.effort() + (passes - 1) * later_pass.effort(); }
  PassSize largest_pass() const {
    return {std::max(first_pass.tokens, later_pass.tokens),
            std::max(first_pass.token_pairs, later_pass.token_pairs), later_pass.cached_tokens,
            std::max(first_pass.rows, later_pass.rows)};
  }
};

}  // namespace ainode
