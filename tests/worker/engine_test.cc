#include "ainode/common/os/machine.h"
#include "ainode/worker/backends/device.h"
#include "ainode/worker/models/families.h"
#include "ainode/worker/models/load.h"
#include "ainode/worker/warm_up.h"
#include "tests/support/passes.h"
#include "tests/support/random_model.h"
#include "tests/support/weights.h"

namespace ainode::test {
namespace {

using message::BatchOutcome;

// With fewer iterations of Sundial's flow, and fewer layers of Chronos-3 tiny and t0-alpha. Neither
// changes a batch's memory.
nlohmann::json published_config(const std::string& family) {
  nlohmann::json config = small_config(family);
  if (family == "t0") {
    config.update({{"embed_dim", 512},
                   {"mlp_hidden_dim", 2048},
                   {"num_heads", 8},
                   {"quantile_levels", {0.1, 0.25, 0.5, 0.75, 0.9}}});
    return config;
  }
  if (family == "chronos-3") {
    std::vector<double> levels = {0.001, 0.005, 0.995, 0.999};
    for (int percent = 1; percent < 100; ++percent) levels.push_back(percent / 100.0);
    std::ranges::sort(levels);
    config.update({{"d_model", 384}, {"d_ff", 1536}, {"d_kv", 64}, {"num_heads", 6}});
    config["chronos_config"].update(
        {{"quantiles", levels}, {"context_length", 32'768}, {"max_output_patches", 64}});
    return config;
  }
  const bool is_timer = family == "timer";
  config.update({{"hidden_size", is_timer ? 1024 : 768},
                 {"intermediate_size", is_timer ? 2048 : 3072},
                 {"num_attention_heads", is_timer ? 8 : 12},
                 {"input_token_len", is_timer ? 96 : 16},
                 {"output_token_lens", {is_timer ? 96 : 720}},
                 {"num_hidden_layers", is_timer ? 8 : 12},
                 {"flow_loss_depth", 3}});
  return config;
}

TEST(SplitModel, MoreRanksThanHeadsAreRefused) {
  const TempFolder folder;
  nlohmann::json config = small_config("timer");
  config["num_attention_heads"] = 2;
  const LocalModel local = write_random_model(config, folder);
  const Device device = open_device(DeviceKind::kCpu, 1);
  RankLink link(RankLink::create_segment(3), 0, 3);
  const auto load = [&] {
    load_model(*local.spec, local.folder, *device.backend, Precision::kFloat32, [] {}, link);
  };
  EXPECT_THAT(error_of(load), testing::HasSubstr("across at most 2 devices"));
}

struct EngineTest : testing::TestWithParam<std::string> {
  void SetUp() override {
    const ModelFamily* family = find_family(GetParam());
    if (family != nullptr && !family->is_checked) {
      local = write_random_model(published_config(GetParam()), folder);
    } else {
      SKIP_WITHOUT_MODEL(GetParam());
      local = find_weights(GetParam()).value();
    }
    model = load_model(*local.spec, local.folder, *device.backend);
    device.memory.begin_batches();
    engine = std::make_unique<Engine>(*local.spec, *model, device.memory,
                                      [this] { return keeps_going; });
  }
  void TearDown() override { device.memory.set_limit_bytes(INT64_MAX, 0); }

  Device device = open_device(DeviceKind::kCpu, useful_threads(allowed_cores()));
  TempFolder folder;
  LocalModel local;
  std::unique_ptr<Model> model;
  std::unique_ptr<Engine> engine;
  bool keeps_going = true;
};

TEST_P(EngineTest, ThePredictedPeakIsAboveTheMeasuredOneByAtMostAQuarter) {
  const BatchCost cost = warm_up(*local.spec, *engine, [] { return kAmpleBytes; }).value().batch;
  const auto [least, most] =
      std::ranges::minmax(prediction_ratios(*local.spec, *engine, device.memory, cost, 40));
  EXPECT_GE(least, 1);
  EXPECT_LE(most, 1.25);
  std::cout << "Predicted over measured: " << least << " to " << most << ".\n";
}

TEST_P(EngineTest, ABatchThatIsRefusedOrYieldsChangesNoAnswer) {
  const Request large = sawtooth({.context_length = 2048, .horizon = 8});
  const message::Batch batch{.starting = {{1, large}}};
  const message::BatchDone expected = engine->run(batch, kAmpleBytes);
  const int64_t idle_bytes = device.memory.live_bytes();
  const message::BatchDone refused = engine->run(batch, idle_bytes + expected.batch_bytes / 4);
  EXPECT_EQ(refused.outcome, BatchOutcome::kOutOfMemory);
  EXPECT_LT(refused.peak_bytes, expected.peak_bytes);
  EXPECT_EQ(device.memory.live_bytes(), idle_bytes);
  EXPECT_EQ(engine->run(batch, kAmpleBytes).finished.at(0).prediction,
            expected.finished.at(0).prediction);
  expect_yielding_to_be_harmless(*engine, device.memory, large);
}

TEST_P(EngineTest, ACancelledPassRunsAgainAndPartialForecastsAreFinal) {
  const int64_t first_steps = local.spec->steps_per_pass;
  const int64_t idle_bytes = device.memory.live_bytes();
  const message::Batch first{
      .starting = {{1, sawtooth({.context_length = 99, .horizon = first_steps + 5}), true}}};
  const message::Batch second{.kept = {1}, .continuing = {1}};
  const Prediction partial = engine->run(first, kAmpleBytes).partial.at(0).prediction;
  const Prediction whole = engine->run(second, kAmpleBytes).finished.at(0).prediction;
  ASSERT_EQ(partial.size(), first_steps * local.spec->lines({}));
  EXPECT_TRUE(
      std::equal(partial.end() - first_steps, partial.end(), whole.end() - first_steps - 5));

  engine->run(first, kAmpleBytes);
  keeps_going = false;
  EXPECT_EQ(engine->run(second, kAmpleBytes).outcome, BatchOutcome::kCancelled);
  keeps_going = true;
  EXPECT_EQ(engine->run(second, kAmpleBytes).finished.at(0).prediction, whole);
  EXPECT_EQ(device.memory.live_bytes(), idle_bytes);
}

INSTANTIATE_TEST_SUITE_P(Models, EngineTest,
                         testing::Values("chronos-2", "chronos-bolt-tiny", "chronos-bolt-small",
                                         "chronos-3", "t0", "timesfm-2.5", "timer", "sundial"));

}  // namespace
}  // namespace ainode::test
