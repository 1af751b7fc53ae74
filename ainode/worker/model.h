#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "ainode/common/model_info/model_spec.h"

namespace ainode {

// A request's progress through its horizon, kept in the worker from one pass to the next. Each
// family derives from this.
class RequestState {
 public:
  RequestState(const ModelSpec& spec, const RequestShape& shape);
  virtual ~RequestState() = default;

  // True after exactly as many passes as ModelSpec::work says.
  bool finished() const { return steps_done_ == horizon_; }
  // The forecast of the steps done so far, which later passes do not change.
  Prediction prediction() const;
  // The same without a copy, once it is finished.
  Prediction take_prediction() { return std::move(prediction_); }
  // The steps done so far of one line of the Prediction. Lines are numbered through all targets.
  std::span<const double> line_so_far(int64_t line) const {
    return std::span(prediction_).subspan(line * horizon_, steps_done_);
  }

 protected:
  int64_t horizon() const { return horizon_; }
  int64_t steps_done() const { return steps_done_; }
  // Where to write the next steps of one line.
  std::span<double> steps_to_come(int64_t line);
  void add_steps_done(int64_t steps) { steps_done_ += steps; }

 private:
  int64_t horizon_;
  int64_t steps_done_ = 0;
  Prediction prediction_;
};

// A tensor's values on their way to the host.
class Download {
 public:
  virtual ~Download() = default;
  virtual bool has_arrived() const = 0;
  virtual std::span<const float> wait() const = 0;
};

// A pass's results on their way to the host. They outlive their batch, and hold no device memory.
struct PendingOutput {
  std::unique_ptr<Download> download;
  // Advances the requests' states by the downloaded values.
  std::function<void(std::span<const float>)> deliver;
};

// One pass over the packed tokens of several requests. Run each layer in order, then the head.
// Neither waits for the device, nor advances a request, so a batch may be dropped at any point.
class ForwardPass {
 public:
  virtual ~ForwardPass() = default;
  virtual void run_layer(int64_t layer) = 0;
  virtual PendingOutput run_head() = 0;
};

// A loaded model, as the Engine runs it. A request's answer must depend on that request alone,
// whatever shares its batch.
class Model {
 public:
  virtual ~Model() = default;
  virtual int64_t layer_count() const = 0;
  // For a model that gives each request to a single thread: how many requests keep all its threads
  // busy. It is 0 if one request can do that.
  virtual int64_t parallel_requests() const { return 0; }
  virtual std::unique_ptr<RequestState> begin(Request request) const = 0;
  // Starts a pass. `requests` came from `begin`, are unfinished, and outlive the batch and its
  // outputs.
  virtual std::unique_ptr<ForwardPass> embed(std::span<RequestState* const> requests) const = 0;
};

}  // namespace ainode
