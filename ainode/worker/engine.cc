#include "ainode/worker/engine.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ainode/base/clock.h"

namespace ainode {

using message::StepOutcome;

void Engine::launch(message::Step step, int64_t limit_bytes) {
  std::ranges::sort(step.kept);
  std::erase_if(requests_, [&](const auto& held) {
    return !std::ranges::binary_search(step.kept, held.first);
  });
  InFlight& launched = in_flight_.emplace_back(std::move(step.continuing));
  for (auto& [id, request, wants_partials] : step.starting) {
    const Work work = spec_.work(request.shape);
    requests_[id] = {model_.begin(std::move(request)), work.state_bytes - work.cache_bytes,
                     wants_partials};
    launched.ids.push_back(id);
  }
  int64_t host_bytes = 0;
  for (const auto& [id, held] : requests_) host_bytes += held.host_bytes;

  memory_.set_limit_bytes(limit_bytes, host_bytes);
  memory_.take_peak_bytes();
  message::StepDone& done = launched.done;
  done.outcome = run_pass(launched, step.slice_seconds);
  const int64_t tensor_peak = memory_.take_peak_bytes();
  done.step_bytes = tensor_peak - memory_.live_bytes();
  done.peak_bytes = tensor_peak + host_bytes;
  if (done.outcome == StepOutcome::kDone || done.outcome == StepOutcome::kYielded) return;
  for (const message::NewRequest& started : step.starting) requests_.erase(started.id);
}

StepOutcome Engine::run_pass(InFlight& step, double slice_seconds) {
  const Clock::time_point start = Clock::now();
  Pass& yielded = requests_.at(step.ids.front()).yielded;
  Pass pass = std::exchange(yielded, {});
  try {
    if (!pass.batch) {
      std::vector<RequestState*> states;
      states.reserve(step.ids.size());
      for (const RequestId id : step.ids) states.push_back(requests_.at(id).state.get());
      pass.batch = model_.embed(states);
    }
    while (pass.next_layer < model_.layer_count()) {
      if (link_.any(!keep_going_())) return StepOutcome::kCancelled;
      pass.batch->run_layer(pass.next_layer++);
      if (!std::isfinite(slice_seconds) || pass.next_layer == model_.layer_count()) continue;
      // Or the slice would measure only how long a GPU takes to accept the work.
      memory_.synchronize();
      if (link_.any(seconds_since(start) > slice_seconds)) {
        yielded = std::move(pass);
        return StepOutcome::kYielded;
      }
    }
    step.outputs = pass.batch->run_head();
    link_.meet();
    return StepOutcome::kDone;
  } catch (const RankLink::PeerGaveUp&) {
    return StepOutcome::kOutOfMemory;
  } catch (const std::exception& failure) {
    // Any other fault may have left the device unusable, so it ends the worker.
    if (!is_out_of_memory(failure)) throw;
    link_.give_up();
    return StepOutcome::kOutOfMemory;
  }
}

bool Engine::can_finish_at_once() const {
  const std::unique_ptr<Download>& download = in_flight_.front().outputs.download;
  return !download || download->has_arrived();
}

message::StepDone Engine::finish() {
  InFlight step = std::move(in_flight_.front());
  in_flight_.pop_front();
  if (step.done.outcome != StepOutcome::kDone) return step.done;
  step.outputs.deliver(step.outputs.download->wait());
  for (const RequestId id : step.ids) {
    const Held& held = requests_.at(id);
    if (held.state->finished()) {
      step.done.finished.push_back({id, held.state->prediction()});
      requests_.erase(id);
    } else if (held.wants_partials) {
      step.done.partial.push_back({id, held.state->prediction()});
    }
  }
  return std::move(step.done);
}

}  // namespace ainode
