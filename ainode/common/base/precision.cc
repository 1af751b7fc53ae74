#include "ainode/common/base/precision.h"

namespace ainode {

std::string_view name_of(Precision precision) {
  constexpr std::array<std::string_view, kPrecisions.size()> kNames = {"float32", "bfloat16",
                                                                       "int8"};
  return kNames.at(static_cast<size_t>(precision));
}

}  // namespace ainode
