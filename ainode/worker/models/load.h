#pragma once

#include "ainode/common/channel/rank_link.h"
#include "ainode/worker/backends/device.h"
#include "ainode/worker/model.h"

namespace ainode {

// Reads the weights in `folder` into a model of the family that `spec` names. `spec`, `backend` and
// `link` outlive the model. `on_progress` is called as each tensor is read.
std::unique_ptr<Model> load_model(
    const ModelSpec& spec, const std::string& folder, const Backend& backend,
    Precision precision = Precision::kFloat32, const std::function<void()>& on_progress = [] {},
    RankLink& link = RankLink::alone());

// As open_device.
using OpenDevice = std::function<Device(DeviceKind, int threads, const GpuOptions&)>;

// The whole of a worker program for neural models, which computes on the device that `open` gives.
[[noreturn]] void run_neural_worker(const char* program, const OpenDevice& open);

}  // namespace ainode
