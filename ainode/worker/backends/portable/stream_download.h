#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/core/Event.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include "ainode/worker/model.h"

namespace ainode {

// Copies on the current stream, into pinned memory. Its event is the one point at which a batch
// waits for the device.
class StreamDownload final : public Download {
 public:
  explicit StreamDownload(const at::Tensor& tensor)
      : values_(at::empty(tensor.sizes(), at::TensorOptions(at::kFloat).pinned_memory(true))),
        arrival_(tensor.device().type()) {
    values_.copy_(tensor, /*non_blocking=*/true);
    arrival_.record(c10::impl::VirtualGuardImpl(tensor.device().type()).getStream(tensor.device()));
  }

  bool has_arrived() const override { return arrival_.query(); }
  std::span<const float> wait() const override {
    arrival_.synchronize();
    return {values_.data_ptr<float>(), static_cast<size_t>(values_.numel())};
  }

 private:
  at::Tensor values_;
  c10::Event arrival_;
};

}  // namespace ainode
