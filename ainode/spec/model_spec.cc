#include "ainode/spec/model_spec.h"

namespace ainode {

int64_t TensorShape::size_bytes() const {
  int64_t bytes = sizeof(float);
  for (const int64_t dimension : dimensions) bytes *= dimension;
  return bytes;
}

int64_t ModelSpec::weight_bytes() const {
  int64_t total = 0;
  for (const TensorShape& tensor : tensors()) total += tensor.size_bytes();
  return total;
}

}  // namespace ainode
