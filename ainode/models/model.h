#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "ainode/compute/backend.h"
#include "ainode/spec/model_spec.h"

namespace ainode {

// What a request carries from one pass to the next.
class RequestState {
 public:
  virtual ~RequestState() = default;
  // True after exactly as many passes as ModelSpec::work says.
  virtual bool finished() const = 0;
  virtual Prediction take_prediction() = 0;
};

// One pass over the packed tokens of several requests. Run each layer in order, then the head.
// Only the head changes the requests' states, so a batch may be dropped before it.
class Batch {
 public:
  virtual ~Batch() = default;
  virtual void run_layer(int64_t layer) = 0;
  virtual void run_head() = 0;
};

// A request's answer depends on that request alone, whatever shares its batch.
class Model {
 public:
  virtual ~Model() = default;
  virtual int64_t layer_count() const = 0;
  virtual std::unique_ptr<RequestState> begin(Request request) const = 0;
  // `requests` came from `begin`, are unfinished, and outlive the batch.
  virtual std::unique_ptr<Batch> embed(std::span<RequestState* const> requests) const = 0;
};

// `spec` and `backend` outlive the model.
std::unique_ptr<Model> load_model(const ModelSpec& spec, const std::string& folder,
                                  const Backend& backend);

}  // namespace ainode
