#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace ainode {

// The number format of a model's large linear layers. All else is float32 or double.
enum class Precision : uint8_t {
  kFloat32,
  kBfloat16,
  kInt8,
  // For single layers, and no pool: float32, which a GPU may multiply with 10 bits of mantissa.
  kTf32,
};

// Those that a pool can have.
inline constexpr std::array kPrecisions = {Precision::kFloat32, Precision::kBfloat16,
                                           Precision::kInt8};
std::string_view name_of(Precision precision);

}  // namespace ainode
