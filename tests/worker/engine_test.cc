#include "ainode/worker/engine.h"

#include <cmath>
#include <random>

#include "ainode/base/machine.h"
#include "ainode/base/units.h"
#include "ainode/worker/warm_up.h"
#include "tests/support/files.h"

namespace ainode::test {
namespace {

using message::StepOutcome;

constexpr int64_t kAmpleBytes = 8 * kGiB;

Request ramp(const RequestShape& shape) {
  Request request{shape};
  for (int64_t i = 0; i < shape.rows * shape.context_length; ++i) request.context.push_back(i % 17);
  if (shape.rows > 1) request.future.assign(shape.rows * shape.horizon, NAN);
  return request;
}

struct EngineTest : testing::TestWithParam<std::string> {
  void SetUp() override {
    SKIP_WITHOUT_MODEL(GetParam());
    local = find_weights(GetParam()).value();
    model = load_model(*local.spec, local.folder, *backend);
    memory.begin_steps();
    engine = std::make_unique<Engine>(*local.spec, *model, memory, [this] { return keeps_going; });
  }
  void TearDown() override { memory.set_limit_bytes(INT64_MAX); }

  DeviceMemory& memory = counted_cpu_memory();
  std::unique_ptr<Backend> backend = make_cpu_backend(useful_threads(allowed_cores()));
  LocalModel local;
  std::unique_ptr<Model> model;
  std::unique_ptr<Engine> engine;
  bool keeps_going = true;
};

TEST_P(EngineTest, TheWarmUpsCostCoversShapesThatItNeverRan) {
  const StepCost cost = warm_up(*local.spec, *engine, [] { return kAmpleBytes; }).value().step;
  std::mt19937 random(1);
  const auto up_to = [&](int64_t most) { return 1 + static_cast<int64_t>(random() % most); };
  for (int trial = 0; trial < 12; ++trial) {
    message::Step step;
    PassSize size;
    for (RequestId id = up_to(4); id > 0; --id) {
      const RequestShape shape{.rows = local.spec->takes_covariates ? up_to(3) : 1,
                               .context_length = up_to(trial % 3 == 0 ? 2048 : 100),
                               .horizon = up_to(64)};
      step.starting.push_back({id, ramp(shape)});
      size = size + local.spec->work(shape).first_pass;
    }
    ASSERT_EQ(engine->run(step, kAmpleBytes).finished.size(), step.starting.size());
    EXPECT_LE(engine->last_step_bytes(), cost.bytes(size)) << size.tokens << " tokens";
  }
}

TEST_P(EngineTest, AStepOverTheLimitOrCancelledLeavesNothingBehind) {
  const message::Step step{.starting = {{1, ramp({.context_length = 2048, .horizon = 8})}}};
  const Prediction expected = engine->run(step, kAmpleBytes).finished.at(0).prediction;
  const int64_t idle_bytes = memory.live_bytes();
  const int64_t limit_bytes = idle_bytes + engine->last_step_bytes() / 2;

  const message::StepDone refused = engine->run(step, limit_bytes);
  EXPECT_EQ(refused.outcome, StepOutcome::kOutOfMemory);
  EXPECT_LE(refused.peak_bytes, limit_bytes);
  keeps_going = false;
  EXPECT_EQ(engine->run(step, kAmpleBytes).outcome, StepOutcome::kCancelled);
  EXPECT_EQ(memory.live_bytes(), idle_bytes);

  keeps_going = true;
  EXPECT_EQ(engine->run(step, kAmpleBytes).finished.at(0).prediction, expected);
}

INSTANTIATE_TEST_SUITE_P(Chronos, EngineTest, testing::Values("chronos-2", "chronos-bolt-tiny"));

}  // namespace
}  // namespace ainode::test
