#pragma once

#include <span>
#include <string>
#include <vector>

#include "ainode/node/operations/model_adapter.h"

namespace ainode {

// A call's models, and how they make one forecast of a window. This class asks them all, and
// averages them with equal weights. Most calls have just one.
class Ensemble {
 public:
  // `settings` outlive it. `levels` begin with the median.
  Ensemble(const JobSettings& settings, const std::vector<ChosenModel>& models,
           const std::vector<double>& levels);
  Ensemble(const Ensemble&) = delete;
  Ensemble& operator=(const Ensemble&) = delete;
  virtual ~Ensemble() = default;

  // In the order of the job's models.
  std::span<const ModelAdapter> models() const { return models_; }

  // An attempt for each model. `series` is the window's history, and is sound.
  virtual std::vector<Attempt> prepare(const Group& group, const RegularSeries& series,
                                       Window& window) const;
  // Gives the window its forecast and notes. At least one of the attempts has a forecast.
  virtual void combine(std::span<Attempt> attempts, Window& window) const;

 protected:
  // Has the window's forecast keep to what that model's does.
  void take_limits(size_t model, const Attempt& attempt, Window& window) const;

 private:
  // Names the models that have made `note`, unless all have.
  std::string attribute(const std::string& note, std::span<const Attempt> attempts) const;

  std::vector<ModelAdapter> models_;
};

}  // namespace ainode
