#include "ainode/common/base/precision.h"

namespace ainode {

std::string_view name_of(Precision precision) {
  constexpr std::array<std::string_view, kPrecisions.size()> kNames = {"float32", "bfloat16",
                                                                       "int8"};
  return kNames.at(static_cast<size_t>(precision));
}

std::vector<Precision> processor_precisions() {
  std::vector<Precision> precisions = {Precision::kFloat32};
  if (!__builtin_cpu_supports("x86-64-v4")) return precisions;
  if (__builtin_cpu_supports("avx512bf16")) precisions.push_back(Precision::kBfloat16);
  if (__builtin_cpu_supports("avx512vnni")) precisions.push_back(Precision::kInt8);
  return precisions;
}

std::string_view instructions_for(Precision lowered) {
  return lowered == Precision::kInt8 ? "AVX-512 VNNI" : "AVX-512 BF16";
}

}  // namespace ainode
