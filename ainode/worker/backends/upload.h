#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>

#include <vector>

#include "ainode/worker/backends/backend.h"

namespace ainode {

// Copies `numbers` into a tensor of one dimension on the backend's device.
template <typename Number>
at::Tensor upload(const Backend& backend, const std::vector<Number>& numbers) {
  const at::Tensor borrowed =
      at::from_blob(const_cast<Number*>(numbers.data()), {std::ssize(numbers)},
                    c10::CppTypeToScalarType<Number>::value);
  const at::Tensor uploaded = backend.to_device(borrowed);
  return uploaded.is_same(borrowed) ? borrowed.clone() : uploaded;
}

}  // namespace ainode
