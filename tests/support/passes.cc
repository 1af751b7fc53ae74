#include "tests/support/passes.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

namespace ainode::test {
namespace {

using message::BatchOutcome;

void run_pass(const Model& model, std::span<RequestState* const> requests) {
  const std::unique_ptr<ForwardPass> forward = model.embed(requests);
  for (int64_t layer = 0; layer < model.layer_count(); ++layer) forward->run_layer(layer);
  const PendingOutput outputs = forward->run_head();
  outputs.deliver(outputs.download->wait());
}

}  // namespace

Request sawtooth(const RequestShape& shape, int64_t seed) {
  Request request{shape};
  for (int64_t i = 0; i < shape.rows * shape.context_length; ++i) {
    // Not whole numbers, whose forecast a model may round.
    request.context.push_back(static_cast<double>((i + seed) * (1 + seed % 5) % 17) + 0.25);
  }
  if (shape.rows > 1) request.future.assign(shape.rows * shape.horizon, NAN);
  return request;
}

std::vector<Prediction> predict(const Model& model, std::span<const Request> requests,
                                size_t joining) {
  std::vector<std::unique_ptr<RequestState>> states;
  std::vector<RequestState*> unfinished;
  while (states.size() < requests.size() || !unfinished.empty()) {
    for (size_t i = 0; i < joining && states.size() < requests.size(); ++i) {
      unfinished.push_back(states.emplace_back(model.begin(requests[states.size()])).get());
    }
    run_pass(model, unfinished);
    std::erase_if(unfinished, [](const RequestState* state) { return state->finished(); });
  }
  std::vector<Prediction> predictions;
  predictions.reserve(states.size());
  for (const auto& state : states) predictions.push_back(state->prediction());
  return predictions;
}

std::vector<double> prediction_ratios(const ModelSpec& spec, Engine& engine, DeviceMemory& memory,
                                      const BatchCost& cost, int trials) {
  std::mt19937 random(1);
  const auto up_to = [&](int64_t most) { return 1 + static_cast<int64_t>(random() % most); };
  // Frees the warm-up's last states.
  engine.run({.starting = {{0, sawtooth({.context_length = 3, .horizon = 1})}}}, kAmpleBytes);
  const int64_t idle_bytes = memory.live_bytes();
  std::vector<double> ratios;
  std::map<RequestId, Work> unfinished;
  RequestId last_id = 0;
  for (int trial = 0; trial < trials; ++trial) {
    message::Batch batch;
    PassSize size;
    std::map<RequestId, Work> held = std::exchange(unfinished, {});
    for (const auto& [id, work] : held) {
      batch.kept.push_back(id);
      size = size + work.later_pass;
    }
    batch.continuing = batch.kept;
    for (int64_t count = held.empty() || trial % 2 == 0 ? up_to(5) : 0; count > 0; --count) {
      const bool unrolls = up_to(6) == 1;
      const RequestShape shape{.rows = spec.takes_covariates && !unrolls ? up_to(3) : 1,
                               .context_length = up_to(std::array{2048, 200, 40}[trial % 3]),
                               .horizon = up_to(64) + (unrolls ? spec.steps_per_pass : 0),
                               .samples = static_cast<int64_t>(1 + last_id * 7 % 40)};
      batch.starting.push_back({++last_id, sawtooth(shape)});
      // Covariates that are known in advance, since a shape's cost is that of the dearer kind.
      if (std::vector<double>& future = batch.starting.back().request.future; !future.empty())
        std::fill(future.begin() + shape.horizon, future.end(), 1);
      size = size + (held[last_id] = spec.work(shape)).first_pass;
      if (unrolls) unfinished[last_id] = held[last_id];
    }
    int64_t predicted = cost.bytes(size);
    for (const auto& [id, work] : held) predicted += work.state_bytes;
    const message::BatchDone done = engine.run(batch, kAmpleBytes);
    EXPECT_EQ(done.finished.size() + unfinished.size(), held.size());
    ratios.push_back(static_cast<double>(predicted) /
                     static_cast<double>(done.peak_bytes - idle_bytes));
  }
  return ratios;
}

void expect_yielding_to_be_harmless(Engine& engine, DeviceMemory& memory, const Request& large) {
  message::Batch batch{.starting = {{1, large}}};
  const message::BatchDone expected = engine.run(batch, kAmpleBytes);
  memory.measure_overhead_bytes();
  const int64_t idle_bytes = memory.live_bytes();

  batch.slice_seconds = 0;
  message::BatchDone done = engine.run(batch, kAmpleBytes);
  EXPECT_EQ(done.outcome, BatchOutcome::kYielded);
  while (done.outcome == BatchOutcome::kYielded) {
    const Request small = sawtooth({.context_length = 40, .horizon = 3});
    EXPECT_EQ(engine.run({.kept = {1}, .starting = {{2, small}}}, kAmpleBytes).finished.size(), 1);
    done = engine.run({.kept = {1}, .continuing = {1}, .slice_seconds = 0}, kAmpleBytes);
  }
  EXPECT_THAT(done.finished.at(0).prediction,
              testing::Pointwise(testing::DoubleNear(1e-5), expected.finished.at(0).prediction));
  EXPECT_EQ(memory.live_bytes(), idle_bytes);
}

}  // namespace ainode::test
