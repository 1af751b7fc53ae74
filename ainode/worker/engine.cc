#include "ainode/worker/engine.h"

#include <algorithm>

#include "ainode/base/error.h"

namespace ainode {

using message::StepOutcome;

message::StepDone Engine::run(message::Step step, int64_t limit_bytes) {
  std::ranges::sort(step.kept);
  std::erase_if(requests_, [&](const auto& held) {
    return !std::ranges::binary_search(step.kept, held.first);
  });
  std::vector<RequestId> ids = std::move(step.continuing);
  for (auto& [id, request] : step.starting) {
    const int64_t bytes = spec_.work(request.shape).state_bytes;
    requests_[id] = {model_.begin(std::move(request)), bytes};
    ids.push_back(id);
  }
  int64_t state_bytes = 0;
  for (const auto& [id, held] : requests_) state_bytes += held.bytes;

  memory_.set_limit_bytes(limit_bytes - state_bytes);
  memory_.take_peak_bytes();
  message::StepDone done{.outcome = run_pass(ids)};
  const int64_t tensor_peak = memory_.take_peak_bytes();
  last_step_bytes_ = tensor_peak - memory_.live_bytes();
  done.peak_bytes = tensor_peak + state_bytes;

  if (done.outcome != StepOutcome::kDone) {
    for (const message::NewRequest& started : step.starting) requests_.erase(started.id);
    return done;
  }
  for (const RequestId id : ids) {
    RequestState& state = *requests_.at(id).state;
    if (!state.finished()) continue;
    done.finished.push_back({id, state.take_prediction()});
    requests_.erase(id);
  }
  return done;
}

StepOutcome Engine::run_pass(const std::vector<RequestId>& ids) {
  std::vector<RequestState*> states;
  states.reserve(ids.size());
  for (const RequestId id : ids) states.push_back(requests_.at(id).state.get());
  try {
    const std::unique_ptr<Batch> batch = model_.embed(states);
    for (int64_t layer = 0; layer < model_.layer_count(); ++layer) {
      if (!keep_going_()) return StepOutcome::kCancelled;
      batch->run_layer(layer);
    }
    batch->run_head();
    return StepOutcome::kDone;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kResourceExhausted) throw;
    return StepOutcome::kOutOfMemory;
  }
}

}  // namespace ainode
