#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "ainode/worker/backends/backend.h"

namespace ainode {

// The Download of a tensor that is in host memory already. It holds a copy, so that no tensor
// outlives its batch.
class HostDownload final : public Download {
 public:
  explicit HostDownload(const at::Tensor& tensor)
      : values_(tensor.data_ptr<float>(), tensor.data_ptr<float>() + tensor.numel()) {}

  bool has_arrived() const override { return true; }
  std::span<const float> wait() const override { return values_; }

 private:
  std::vector<float> values_;
};

}  // namespace ainode
