#pragma once

#include "ainode/worker/models/timer/layer_norm.h"
#include "ainode/worker/models/timer/spec.h"

namespace ainode {

// Sundial's head, which moves noise towards a sample of the future in many iterations. An
// iteration's modulations depend only on its time and the series. So a series' samples share them,
// and a stage of several iterations gets them from one matrix product.
class FlowHead {
 public:
  // The samples of one batch, while they are drawn.
  struct Flow {
    // [request, width]
    at::Tensor conditions;
    // The request of each sample.
    at::Tensor owners;
    // [sample, steps_per_pass]
    at::Tensor noise;
    at::Tensor samples;
  };

  FlowHead(const SundialSpec& spec, const Weights& weights);

  int64_t stages() const;
  Flow begin(const at::Tensor& summaries, at::Tensor owners, at::Tensor noise) const;
  // After the last stage, `flow.samples` are done.
  void run_stage(int64_t stage, const Flow& flow) const;

 private:
  struct Block {
    LayerNorm norm;
    std::unique_ptr<Linear> first;
    std::unique_ptr<Linear> second;
  };

  // The head's estimate of the clean samples. `modulations` is [request, part, width].
  at::Tensor estimate(const Flow& flow, const at::Tensor& modulations) const;

  const SundialSpec& spec_;
  // Shift, scale and gate for each block, then shift and scale for the output.
  std::unique_ptr<Linear> modulation_;
  // [iteration, width]
  at::Tensor times_;
  std::unique_ptr<Linear> condition_;
  std::unique_ptr<Linear> input_;
  std::vector<Block> blocks_;
  std::unique_ptr<Linear> output_;
};

}  // namespace ainode
