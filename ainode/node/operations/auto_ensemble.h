#pragma once

#include <string_view>
#include <vector>

#include "ainode/node/operations/ensemble.h"

namespace ainode {

// The model `auto`. A slow seller gets IMAPA alone. Any other series gets a weighted average, which
// Chronos-2 leads: of that, of Chronos-2 on the latest quarter of the history, and of Chronos-Bolt,
// ETS, Theta and seasonal naive. Each choice comes from the window's own history, so a backtest repeats it at every
// cut-off. docs/choosing.md gives the reasons and the measurements.
class AutoEnsemble final : public Ensemble {
 public:
  // The models that a call needs. The lead is there twice, since it is asked twice.
  static std::vector<std::string_view> model_ids(const JobSettings& settings);

  // `models` are in that order. Pretrained ones may be missing.
  AutoEnsemble(const JobSettings& settings, const std::vector<ChosenModel>& models,
               std::vector<double> levels);

  std::vector<Attempt> prepare(const Group& group, const RegularSeries& series,
                               Window& window) const override;
  void combine(std::span<Attempt> attempts, Window& window) const override;

 private:
  // What the weights go by.
  struct Traits {
    // The steps that the lead reads.
    int64_t length = 0;
    int64_t season = 1;
    int64_t horizon = 0;
    bool is_often_zero = false;
    // The lead reads it together with its group.
    bool is_joint = false;
  };
  // What one model is to do for one window.
  struct Part {
    double weight = 0;
    int64_t most_steps = INT64_MAX;
  };

  bool is_slow_seller(const RegularSeries& series) const;
  // For a model other than the lead.
  Part part_of(std::string_view id, const Traits& history) const;

  const JobSettings& settings_;
};

}  // namespace ainode
