#include "ainode/forecasting/series/series.h"

#include <array>

#include "ainode/forecasting/series/rules.h"

namespace ainode {

std::string_view name_of(SeriesStatus status) {
  constexpr std::array<std::string_view, 11> kNames = {
      "ok",        "fallback",       "no_data",   "too_short", "irregular", "duplicate_time",
      "bad_value", "bad_covariates", "too_large", "failed",    "stopped"};
  return kNames.at(static_cast<size_t>(status));
}

int64_t Series::size_bytes() const {
  size_t bytes = key.size() + 8 * (times.size() + values.size());
  for (const std::vector<double>& target : targets) bytes += 8 * target.size();
  for (const Covariate& covariate : covariates) {
    bytes += 8 * covariate.numbers.size() + 4 * covariate.codes.size();
    for (const std::string& category : covariate.categories)
      bytes += sizeof(std::string) + category.size();
  }
  return static_cast<int64_t>(bytes);
}

SeriesError too_few_values(int64_t count) {
  return SeriesError(SeriesStatus::kTooShort, "a forecast needs {} values, and the history has {}",
                     kFewestValues, count);
}

}  // namespace ainode
