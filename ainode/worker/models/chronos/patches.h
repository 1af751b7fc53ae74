#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ainode/worker/models/chronos/spec.h"
#include "ainode/worker/models/rollout.h"
#include "ainode/worker/models/scaling.h"
#include "ainode/worker/models/token_map.h"

namespace ainode {

// Whether scaled values go through asinh, and predictions back through sinh. Patches applies those
// only for kOnHost.
enum class Arcsinh : uint8_t { kNone, kOnHost, kOnDevice };

// How a Chronos family cuts a series into input patches, and how long its output patches are.
struct PatchFormat {
  int64_t input_length = 0;
  int64_t output_length = 0;
  int64_t levels = 0;
  // When positive, a patch starts with its times, divided by this.
  double time_scale = 0;
  Arcsinh arcsinh = Arcsinh::kNone;
  // Whether the horizon has tokens of its own.
  bool future_tokens = false;
  // Tokens for the model to fill, which precede each row at the positions up to -1.
  int32_t prefix_tokens = 0;

  // A token's features are any times, its values, and a 1 for each value that is present.
  int64_t first_value() const { return time_scale > 0 ? input_length : 0; }
  int64_t feature_count() const { return first_value() + 2 * input_length; }
};

// That of Chronos-2 and its successor.
PatchFormat patch_format(const Chronos2Spec& spec, const Backend& backend);

// The host's side of one pass: scales the rollouts' rows and cuts them into tokens, and later
// scales the predictions back. A row is any prefix, its context patches, a REG token (a learnt
// separator), and any future patches. A patch with no value is left out, since no token may attend
// to it.
class Patches {
 public:
  Patches(const PatchFormat& format, std::span<RequestState* const> requests);

  const PatchFormat& format() const { return format_; }
  const TokenMap& tokens() const { return tokens_; }
  // [token][feature]; zeros for a REG token or a prefix token.
  const std::vector<float>& features() const { return features_; }
  const std::vector<int64_t>& reg_tokens() const { return reg_tokens_; }
  const std::vector<int64_t>& future_tokens() const { return future_tokens_; }
  // The future tokens alone, packed.
  const TokenMap& future_map() const { return future_map_; }
  // The ranges of rows that inform each other. Rows that stand alone come first and are in none.
  const std::vector<IndexRange>& groups() const { return groups_; }

  // By row: the values that it reads, and how they are scaled.
  const std::vector<std::span<const double>>& contexts() const { return contexts_; }
  const std::vector<Scaling>& scalings() const { return scalings_; }

  // Advances the rollouts by `outputs`: [row][output patch][level][output_length].
  void deliver(const float* outputs) const;

 private:
  void add_row(std::span<const double> context, std::span<const double> future, int64_t steps);
  void add_patch(std::span<const double> values, int64_t first_index, int64_t first_time);

  PatchFormat format_;
  std::vector<Rollout*> rollouts_;
  std::vector<std::span<const double>> contexts_;
  std::vector<Scaling> scalings_;
  TokenMap tokens_;
  TokenMap future_map_;
  std::vector<float> features_;
  std::vector<int64_t> reg_tokens_;
  std::vector<int64_t> future_tokens_;
  std::vector<IndexRange> groups_;
};

}  // namespace ainode
