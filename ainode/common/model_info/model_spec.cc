#include "ainode/common/model_info/model_spec.h"

#include <array>

namespace ainode {

std::string_view name_of(Output output) {
  constexpr std::array<std::string_view, 5> kNames = {"quantiles", "point", "samples", "normal",
                                                      "counts"};
  return kNames.at(static_cast<size_t>(output));
}

int64_t ModelSpec::lines(const RequestShape& shape) const {
  const std::array<int64_t, 4> counts = {std::ssize(levels), 1, shape.samples, 2};
  return counts.at(static_cast<size_t>(output));
}

int64_t TensorShape::size_bytes() const {
  int64_t bytes = sizeof(float);
  for (const int64_t dimension : dimensions) bytes *= dimension;
  return bytes;
}

int64_t ModelSpec::weight_bytes(int64_t rank, int64_t ranks) const {
  int64_t total = 0;
  for (const TensorShape& tensor : tensors()) {
    const int64_t bytes = tensor.size_bytes();
    total += tensor.split ? tensor.split->share(bytes, rank, ranks).count : bytes;
  }
  return total;
}

int64_t ModelSpec::most_ranks() const {
  std::optional<int64_t> most;
  for (const TensorShape& tensor : tensors()) {
    if (tensor.split) most = std::min(tensor.split->pieces, most.value_or(INT64_MAX));
  }
  return most.value_or(1);
}

}  // namespace ainode
