#pragma once

#include <string_view>
#include <vector>

#include "ainode/node/operations/ensemble.h"

namespace ainode {

// The model `auto`. A slow seller gets IMAPA alone. Any other series gets a weighted average, which
// Chronos-2 leads. Chronos-2 also reads the history upside down, and its latest part alone, and so
// errs in other ways. Chronos-Bolt, ETS, Theta and seasonal naive join in where they help. Each
// choice comes from the window's own history, so a backtest repeats it at every cut-off.
// docs/models.md has the rules, and docs/architecture.md the designs that were left out.
class AutoEnsemble final : public Ensemble {
 public:
  // The models that a call needs. The lead is there once for each way in which it is asked.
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
    bool is_mirrored = false;
    bool may_take_over = false;
  };

  // How many of the last steps show whether it is a slow seller, and then make its forecast.
  int64_t steps_of_demand(const RegularSeries& series) const;
  bool is_slow_seller(const RegularSeries& series) const;
  Part part_of_lead(bool is_mirrored, const Traits& history) const;
  // For a model other than the lead.
  Part part_of(size_t model, const Traits& history) const;

  const JobSettings& settings_;
};

}  // namespace ainode
