#pragma once

#include <functional>
#include <memory>

#include "ainode/common/channel/messages.h"
#include "ainode/common/channel/rank_link.h"
#include "ainode/worker/device_memory.h"
#include "ainode/worker/model.h"

namespace ainode {

// What a worker program gives the main loop: the device's memory, and the model to run in it.
struct WorkerSetup {
  DeviceMemory& memory;
  std::shared_ptr<const ModelSpec> spec;
  // Called once, when the memory limit is in force. It calls `on_progress` as it reads weights.
  std::function<std::unique_ptr<Model>(const std::function<void()>& on_progress, RankLink& link)>
      load_model;
  // See their namesakes in Device.
  int64_t variant = 0;
  std::string note;
};

// Opens the device that `load` names, to compute on that many threads. Throws an Error if the
// device or the model cannot be used.
using SetUpWorker = std::function<WorkerSetup(const message::Load& load, int threads)>;

// The main loop of every worker program. It pins the process to its cores, loads the model, warms
// up, and runs the node's batches until the node is gone. Then it ends the process.
[[noreturn]] void run_worker(const char* program, const SetUpWorker& set_up);

}  // namespace ainode
