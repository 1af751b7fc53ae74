#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace ainode {

// The ways in which the CUDA backend differs from the portable one. Each can be turned off alone,
// and the portable backend then does that part. docs/gpus.md describes them.
enum class Optimisation : uint8_t {
  kBfloat16,
  kTf32,
  kFusedRelu,
  kFusedResidual,
  kFusedNorm,
  kPackedAttention,
  kFusedRotation,
  kDeviceScaling,
  kOverlappedCopies,
};

// In the order of the enum. An optimisation that builds on another comes after it.
inline constexpr std::array<std::string_view, 9> kOptimisationNames = {
    "bfloat16",         "tf32",           "fused_relu",     "fused_residual",   "fused_norm",
    "packed_attention", "fused_rotation", "device_scaling", "overlapped_copies"};

// A set of optimisations.
struct OptimisationSet {
  static constexpr OptimisationSet all() { return {(1U << kOptimisationNames.size()) - 1}; }
  static constexpr OptimisationSet of(Optimisation one) {
    return {1U << static_cast<uint32_t>(one)};
  }
  // Reads names with commas between, or "all". Throws an Error for an unknown name.
  static OptimisationSet parse(std::string_view names);

  bool has(Optimisation one) const { return (bits & of(one).bits) != 0; }
  bool empty() const { return bits == 0; }
  OptimisationSet with(OptimisationSet others) const { return {bits | others.bits}; }
  OptimisationSet without(OptimisationSet others) const { return {bits & ~others.bits}; }
  std::string to_string() const;

  uint32_t bits = 0;
};

}  // namespace ainode
