#include "ainode/series/series.h"

#include <array>

namespace ainode {

std::string_view name_of(SeriesStatus status) {
  constexpr std::array<std::string_view, 9> kNames = {
      "ok",        "no_data",        "too_short", "irregular", "duplicate_time",
      "bad_value", "bad_covariates", "too_large", "failed"};
  return kNames.at(static_cast<size_t>(status));
}

}  // namespace ainode
