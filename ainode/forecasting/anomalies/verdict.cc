#include "ainode/forecasting/anomalies/verdict.h"

#include <array>

namespace ainode {

std::string_view name_of(Kind kind) {
  constexpr std::array<std::string_view, 6> kNames = {"",      "spike", "shift",
                                                      "noisy", "stuck", "silent"};
  return kNames.at(static_cast<size_t>(kind));
}

}  // namespace ainode
