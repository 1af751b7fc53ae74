#pragma once

#include <functional>
#include <map>
#include <memory>

#include "ainode/channel/messages.h"
#include "ainode/compute/device_memory.h"
#include "ainode/models/model.h"

namespace ainode {

// Runs steps of one model within a memory limit, and keeps requests' states between them.
class Engine {
 public:
  // Called before each layer; false gives the step up.
  using KeepGoing = std::function<bool()>;

  // The first three outlive the engine.
  Engine(const ModelSpec& spec, const Model& model, DeviceMemory& memory, KeepGoing keep_going)
      : spec_(spec), model_(model), memory_(memory), keep_going_(std::move(keep_going)) {}

  // `limit_bytes` and the reply's peak cover tensors, weights among them, and requests' states.
  message::StepDone run(message::Step step, int64_t limit_bytes);

  // What the last step's tensors took at their peak, beyond the weights.
  int64_t last_step_bytes() const { return last_step_bytes_; }

 private:
  struct Held {
    std::unique_ptr<RequestState> state;
    int64_t bytes = 0;
  };

  message::StepOutcome run_pass(const std::vector<RequestId>& ids);

  const ModelSpec& spec_;
  const Model& model_;
  DeviceMemory& memory_;
  KeepGoing keep_going_;
  std::map<RequestId, Held> requests_;
  int64_t last_step_bytes_ = 0;
};

}  // namespace ainode
