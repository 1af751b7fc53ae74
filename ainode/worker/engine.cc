#include "ainode/worker/engine.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ainode/common/base/clock.h"

namespace ainode {

using message::BatchOutcome;

void Engine::launch(message::Batch batch, int64_t limit_bytes) {
  std::ranges::sort(batch.kept);
  std::erase_if(requests_, [&](const auto& held) {
    return !std::ranges::binary_search(batch.kept, held.first);
  });
  InFlight& launched = in_flight_.emplace_back(std::move(batch.continuing));
  for (auto& [id, request, wants_partials] : batch.starting) {
    const Work work = spec_.work(request.shape);
    requests_[id] = {model_.begin(std::move(request)), work.state_bytes - work.cache_bytes,
                     wants_partials};
    launched.ids.push_back(id);
  }
  int64_t host_bytes = 0;
  for (const auto& [id, held] : requests_) host_bytes += held.host_bytes;

  memory_.set_limit_bytes(limit_bytes, host_bytes);
  memory_.take_peak_bytes();
  message::BatchDone& done = launched.done;
  done.outcome = run_pass(launched, batch.slice_seconds);
  const int64_t tensor_peak = memory_.take_peak_bytes();
  done.batch_bytes = tensor_peak - memory_.live_bytes();
  done.peak_bytes = tensor_peak + host_bytes;
  if (done.outcome == BatchOutcome::kDone || done.outcome == BatchOutcome::kYielded) return;
  for (const message::NewRequest& started : batch.starting) requests_.erase(started.id);
}

BatchOutcome Engine::run_pass(InFlight& batch, double slice_seconds) {
  const Clock::time_point start = Clock::now();
  Pass& yielded = requests_.at(batch.ids.front()).yielded;
  Pass pass = std::exchange(yielded, {});
  try {
    if (!pass.forward) {
      std::vector<RequestState*> states;
      states.reserve(batch.ids.size());
      for (const RequestId id : batch.ids) states.push_back(requests_.at(id).state.get());
      pass.forward = model_.embed(states);
    }
    while (pass.next_layer < model_.layer_count()) {
      if (link_.any(!keep_going_())) return BatchOutcome::kCancelled;
      pass.forward->run_layer(pass.next_layer++);
      if (!std::isfinite(slice_seconds) || pass.next_layer == model_.layer_count()) continue;
      // Or the slice would measure only how long a GPU takes to accept the work.
      memory_.synchronize();
      if (link_.any(seconds_since(start) > slice_seconds)) {
        yielded = std::move(pass);
        return BatchOutcome::kYielded;
      }
    }
    batch.outputs = pass.forward->run_head();
    link_.meet();
    return BatchOutcome::kDone;
  } catch (const RankLink::PeerGaveUp&) {
    return BatchOutcome::kOutOfMemory;
  } catch (const std::exception& failure) {
    // Any other fault may have left the device unusable, so it ends the worker.
    if (!memory_.is_out_of_memory(failure)) throw;
    link_.give_up();
    return BatchOutcome::kOutOfMemory;
  }
}

bool Engine::can_finish_at_once() const {
  const std::unique_ptr<Download>& download = in_flight_.front().outputs.download;
  return !download || download->has_arrived();
}

message::BatchDone Engine::finish() {
  InFlight batch = std::move(in_flight_.front());
  in_flight_.pop_front();
  if (batch.done.outcome != BatchOutcome::kDone) return batch.done;
  batch.outputs.deliver(batch.outputs.download->wait());
  for (const RequestId id : batch.ids) {
    const Held& held = requests_.at(id);
    if (held.state->finished()) {
      batch.done.finished.push_back({id, held.state->take_prediction()});
      requests_.erase(id);
    } else if (held.wants_partials) {
      batch.done.partial.push_back({id, held.state->prediction()});
    }
  }
  return std::move(batch.done);
}

}  // namespace ainode
