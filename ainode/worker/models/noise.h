#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace ainode {

// The standard normal number at `index` of a seed's sequence: SplitMix64, then Box and Muller's
// transform. Unlike the standard library's distributions, it is the same everywhere.
inline float normal_noise(uint64_t seed, uint64_t index) {
  const auto mix = [](uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58'476d'1ce4'e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d0'49bb'1331'11eb;
    return bits ^ (bits >> 31);
  };
  const uint64_t bits = mix(mix(seed) + (index + 1) * 0x9e37'79b9'7f4a'7c15);
  const double radius = (static_cast<double>(bits >> 32) + 0.5) * 0x1p-32;
  const double turn = static_cast<double>(bits & 0xffff'ffff) * 0x1p-32;
  return static_cast<float>(std::sqrt(-2 * std::log(radius)) *
                            std::cos(2 * std::numbers::pi * turn));
}

}  // namespace ainode
