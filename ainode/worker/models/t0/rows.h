#pragma once

#include <span>
#include <vector>

#include "ainode/worker/models/rollout.h"
#include "ainode/worker/models/scaling.h"
#include "ainode/worker/models/t0/spec.h"
#include "ainode/worker/models/token_map.h"

namespace ainode {

// What a row of a request is to t0. The first three are in the order of its type embeddings.
enum class RowRole : uint8_t {
  kTarget,
  kPastCovariate,
  kKnownCovariate,
  // A known covariate that was constant in the past, so that nothing shows its effect.
  kDropped,
};

// A t0 request on its way through the horizon.
class T0Rollout final : public Rollout {
 public:
  T0Rollout(const T0Spec& spec, const Request& request);

  const std::vector<RowRole>& roles() const { return roles_; }
  // How many steps at the start of the row's present context are padding.
  int64_t padding(int64_t row) const;

 private:
  std::vector<RowRole> roles_;
  std::vector<int64_t> padding_;
};

// The host's side of one pass: scales the rollouts' rows and cuts them into tokens, and later
// scales the predictions back.
//
// Targets and past covariates see only earlier tokens, while known covariates look both ways, so
// the two kinds are packed apart. First come the rows that stand alone, then the causal rows of
// each group, and then the known covariates of each group. A patch of missing values is a token,
// but a patch of padding is left out.
class T0Rows {
 public:
  // The rows of one kind, with tokens numbered from the kind's first.
  struct Kind {
    TokenMap all;
    // The tokens whose next patch is in the horizon, packed, and their numbers in `all`.
    TokenMap predicting;
    std::vector<int64_t> predicting_tokens;
  };
  // The rows of one path of a request, as ranges in each kind.
  struct Group {
    IndexRange causal;
    IndexRange known;
  };

  T0Rows(const T0Spec& spec, std::span<RequestState* const> requests);

  const Kind& causal() const { return causal_; }
  const Kind& known() const { return known_; }
  const std::vector<Group>& groups() const { return groups_; }
  // [token][feature]: the scaled values, their places in the patch, and a 1 for each that is there.
  const std::vector<float>& features() const { return features_; }
  const std::vector<int64_t>& token_roles() const { return token_roles_; }
  // The targets' tokens, as numbers in the causal kind's `predicting`.
  const std::vector<int64_t>& output_tokens() const { return output_tokens_; }

  // Advances the rollouts by `outputs`: [output token][step][level].
  void deliver(const float* outputs) const;

 private:
  void add_causal_row(const T0Rollout& rollout, int64_t path, int64_t row);
  void add_known_row(const T0Rollout& rollout, int64_t path, int64_t row);
  // Adds a row's tokens, without values, and moves `next_step_` to its first step that is not
  // padding.
  void add_tokens(Kind& kind, const T0Rollout& rollout, int64_t row);
  void write_next_step(double value, Scaling scaling);
  void write_missing_to_the_end(Scaling scaling);

  const T0Spec& spec_;
  std::vector<T0Rollout*> rollouts_;
  Kind causal_;
  Kind known_;
  std::vector<Group> groups_;
  std::vector<float> features_;
  // Counted through the patches of all tokens.
  int64_t next_step_ = 0;
  std::vector<int64_t> token_roles_;
  std::vector<int64_t> output_tokens_;
  // By rollout, path and target: the statistics at the end of its context.
  std::vector<Scaling> scalings_;
};

}  // namespace ainode
