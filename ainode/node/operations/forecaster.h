#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "ainode/node/operations/ensemble.h"
#include "ainode/node/operations/joint_asks.h"
#include "ainode/node/registry/entry.h"

namespace ainode {

// Throws an Error if a model gives no interval where one is needed, or none takes the call's
// covariates or groups. It needs no weights, so a call is refused before they are downloaded.
void require_suitable(const JobSettings& settings, std::span<const CatalogueEntry> models);

// Forecasts windows with a call's models. It is the operation that the others wrap,
// and all that it reads of a series is what the window's cut-off lets it see.
class Forecaster {
 public:
  // Called with each window's history once that is found sound, and again before a fallback.
  using OnHistory = std::function<void(Window&, const RegularSeries&)>;

  // Throws an Error for `options` that the models do not take.
  Forecaster(const JobSettings& settings, const std::vector<ChosenModel>& models);

  const JobSettings& settings() const { return settings_; }
  // Of a forecast: the median, the edges of the band, and then the call's `quantiles`, or the
  // deciles if it is to be scored.
  std::span<const double> levels() const { return levels_; }

  // Gives each window its forecast, times and notes, or else its status. Windows that end together
  // are forecast jointly if the model can. After `on_history`, only a fallback reads that
  // history again, unless the call refines its forecasts.
  Task forecast(Group& group, std::vector<Window*> windows, OnHistory on_history = nullptr) const;
  // The same without the refinements, and with a Shape if those need one. It takes one round,
  // unless the requests come to more than kMostRoundBytes.
  Task forecast_plainly(Group& group, std::vector<Window*> windows, OnHistory on_history) const;

  // Whether a window's forecast can depend on the other members of its group.
  bool is_joint() const { return std::ranges::any_of(models_, &ModelAdapter::reads_several_rows); }

 private:
  void check_options() const;
  // One for each model, or none if the window is settled already.
  std::vector<Attempt> prepare(const Group& group, Window& window,
                               const OnHistory& on_history) const;
  // `attempts` are those of the first `windows`. Returns the ones that each ask is for.
  std::vector<std::vector<WindowAttempt>> add_asks(const Group& group,
                                                   std::span<Window* const> windows,
                                                   std::span<std::vector<Attempt>> attempts,
                                                   bool are_a_part, Round& round) const;
  int64_t request_bytes(std::span<const Attempt> attempts) const;
  void add_times(const Group& group, const RegularSeries& series, WindowResult& result) const;
  void forecast_zero(const RegularSeries& series, Window& window) const;
  void show_partial(Group& group, const WindowAttempt& lone, Prediction so_far) const;
  void finish(Ask& ask, std::span<const WindowAttempt> set) const;
  void combine(const Group& group, Window& window, std::span<Attempt> attempts,
               const OnHistory& on_history) const;
  void recover(const Group& group, Window& window, const SeriesError& error,
               const OnHistory& on_history) const;

  const JobSettings& settings_;
  std::vector<double> levels_;
  std::shared_ptr<const Ensemble> ensemble_;
  // Those of ensemble_.
  std::span<const ModelAdapter> models_;
};

// A round ends with the window whose requests pass this, so a large group is never asked for whole.
inline constexpr int64_t kMostRoundBytes = 16 * kMiB;
// The band's level where a call gives none.
inline constexpr double kUsualLevel = 0.8;

}  // namespace ainode
