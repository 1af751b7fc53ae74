#include "ainode/worker/model.h"

namespace ainode {

RequestState::RequestState(const ModelSpec& spec, const RequestShape& shape)
    : horizon_(shape.horizon), prediction_(shape.targets * spec.lines(shape) * shape.horizon) {}

Prediction RequestState::prediction() const {
  Prediction so_far;
  for (auto line = prediction_.begin(); line != prediction_.end(); line += horizon_) {
    so_far.insert(so_far.end(), line, line + steps_done_);
  }
  return so_far;
}

std::span<double> RequestState::steps_to_come(int64_t line) {
  return std::span(prediction_).subspan(line * horizon_, horizon_).subspan(steps_done_);
}

}  // namespace ainode
