#pragma once

#include <array>
#include <span>
#include <string_view>

// Forecasts for demand that is often 0, as that of spare parts is.
namespace ainode::intermittent {

using Demand = std::span<const double>;

// Each gives the expected demand in a step, which is the same for all steps ahead. `demand` has no
// gap and nothing negative, and is not all 0.

// The smoothed size of a sale, over the smoothed time between sales (Croston, 1972).
double croston(Demand demand);
// The smoothed size of a sale, times the smoothed chance of one. Unlike Croston's, it decays after
// the last sale (Teunter, Syntetos and Babai, 2011).
double tsb(Demand demand);
// Smooths the sums of blocks that are as long as the mean time between sales (Nikolopoulos and
// others, 2011).
double adida(Demand demand);
// The mean of that over all blocks up to that length (Petropoulos and Kourentzes, 2015).
double imapa(Demand demand);

struct Method {
  std::string_view name;
  double (*rate_of)(Demand);
};
inline constexpr std::array kMethods = {Method{"croston", croston}, Method{"tsb", tsb},
                                        Method{"adida", adida}, Method{"imapa", imapa}};
// The most steps of history that they read.
inline constexpr int kContext = 16'384;

// Null if there is none.
const Method* find_method(std::string_view name);

}  // namespace ainode::intermittent
