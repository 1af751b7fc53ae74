#include "ainode/node/operations/ensemble.h"

#include <algorithm>

namespace ainode {

Ensemble::Ensemble(const JobSettings& settings, const std::vector<ChosenModel>& models,
                   const std::vector<double>& levels) {
  for (const ChosenModel& model : models) models_.emplace_back(settings, model, levels);
}

std::vector<Attempt> Ensemble::prepare(const Group& /*group*/, const RegularSeries& series,
                                       Window& window) const {
  std::vector<Attempt> attempts;
  attempts.reserve(models_.size());
  for (const ModelAdapter& model : models_)
    attempts.push_back(model.prepare(series, window.result));
  return attempts;
}

void Ensemble::combine(std::span<Attempt> attempts, Window& window) const {
  std::vector<Forecast> forecasts;
  std::vector<std::string_view> labels;
  for (size_t model = 0; model < attempts.size(); ++model) {
    Attempt& attempt = attempts[model];
    if (!attempt.forecast) continue;
    if (forecasts.empty()) take_limits(model, attempt, window);
    forecasts.push_back(std::move(*attempt.forecast));
    labels.emplace_back(models_[model].model().label);
    for (const std::string& note : attempt.notes) window.result.add_note(attribute(note, attempts));
  }
  if (labels.size() < attempts.size()) window.result.model = join(labels, ",");
  window.forecast = average(std::move(forecasts));
}

void Ensemble::take_limits(size_t model, const Attempt& attempt, Window& window) const {
  window.bounds = attempt.corrections.bounds;
  window.never_falls = attempt.corrections.never_falls;
  window.has_counts = models_[model].gives_counts();
}

std::string Ensemble::attribute(const std::string& note, std::span<const Attempt> attempts) const {
  std::vector<std::string_view> ids;
  for (size_t model = 0; model < attempts.size(); ++model) {
    if (std::ranges::count(attempts[model].notes, note) > 0)
      ids.emplace_back(models_[model].model().id);
  }
  return ids.size() == attempts.size() ? note : formatted("{}: {}", join(ids, ","), note);
}

}  // namespace ainode
