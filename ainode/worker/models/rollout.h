#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ainode/common/model_info/unrolling_spec.h"
#include "ainode/worker/model.h"

namespace ainode {

// The request of a model that predicts quantiles, on its way through the horizon.
//
// The first pass reads the context. If steps remain, the context is copied once for each path
// level, and each copy is extended by that quantile of the forecast so far. Later passes read all
// the copies, and their predictions are pooled into one set of quantiles.
class Rollout : public RequestState {
 public:
  // How the predictions of the paths are pooled.
  enum class Pooling : uint8_t { kEqualWeights, kProbabilityMass };

  // `spec` outlives it.
  Rollout(const UnrollingSpec& spec, Request request, Pooling pooling);

  const RequestShape& shape() const { return shape_; }

  // These describe the input of the next pass.
  int64_t paths() const { return std::ssize(contexts_) / rows(); }
  int64_t rows() const { return shape_.rows; }
  int64_t steps() const;
  std::span<const double> context(int64_t path, int64_t row) const;
  // steps() values, or none when there are no covariates.
  std::span<const double> known_future(int64_t row) const;

  // Takes that pass's predictions, as [path][row][level][step]. A covariate whose predictions are
  // NaN is extended only by what is known of it.
  void advance(const std::vector<double>& predicted);

 private:
  std::vector<double> pool_paths(const std::vector<double>& predicted) const;
  void extend_contexts(const std::vector<double>& pooled);

  const UnrollingSpec& spec_;
  Pooling pooling_;
  RequestShape shape_;
  std::vector<double> future_;
  std::vector<std::vector<double>> contexts_;  // [path][row]
};

}  // namespace ainode
