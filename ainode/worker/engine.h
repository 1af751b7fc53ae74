#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "ainode/common/channel/messages.h"
#include "ainode/common/channel/rank_link.h"
#include "ainode/worker/device_memory.h"
#include "ainode/worker/model.h"

namespace ainode {

// Runs batches of one model within a memory limit, and keeps requests' states between them. In a
// split model, if one rank cancels a batch, yields or runs out of memory, then all ranks do.
class Engine {
 public:
  // Called before each layer; false gives the batch up.
  using KeepGoing = std::function<bool()>;

  // The references outlive the engine.
  Engine(const ModelSpec& spec, const Model& model, DeviceMemory& memory, KeepGoing keep_going,
         RankLink& link = RankLink::alone())
      : spec_(spec),
        model_(model),
        memory_(memory),
        keep_going_(std::move(keep_going)),
        link_(link) {}

  const Model& model() const { return model_; }
  RankLink& link() const { return link_; }

  // Hands a batch to the device, which may still be busy with earlier ones. `limit_bytes` covers
  // tensors, weights among them, and requests' states.
  void launch(message::Batch batch, int64_t limit_bytes);
  bool has_batches_in_flight() const { return !in_flight_.empty(); }
  // These two are about the oldest batch in flight. Its peak_bytes count the same as `limit_bytes`.
  bool can_finish_at_once() const;
  message::BatchDone finish();

  message::BatchDone run(message::Batch batch, int64_t limit_bytes) {
    launch(std::move(batch), limit_bytes);
    return finish();
  }

 private:
  struct Pass {
    std::unique_ptr<ForwardPass> forward;
    int64_t next_layer = 0;
  };
  struct Held {
    std::unique_ptr<RequestState> state;
    // The part of its state that is not tensors.
    int64_t host_bytes = 0;
    bool wants_partials = false;
    // The request's unfinished pass, if it paused between layers for other batches to run.
    Pass yielded;
  };
  struct InFlight {
    std::vector<RequestId> ids;
    PendingOutput outputs;
    message::BatchDone done;
  };

  message::BatchOutcome run_pass(InFlight& batch, double slice_seconds);

  const ModelSpec& spec_;
  const Model& model_;
  DeviceMemory& memory_;
  KeepGoing keep_going_;
  RankLink& link_;
  std::map<RequestId, Held> requests_;
  std::deque<InFlight> in_flight_;
};

}  // namespace ainode
