// The worker on every device present. It needs no download, and none of the node but its pools.

#include "ainode/worker/backends/device.h"

#include <csignal>

#include "ainode/common/os/gpu.h"
#include "ainode/common/os/machine.h"
#include "ainode/worker/models/load.h"
#include "ainode/worker/warm_up.h"
#include "tests/support/passes.h"
#include "tests/support/random_model.h"
#include "tests/support/real_pool.h"

namespace ainode::test {
namespace {

#ifdef AINODE_HAS_CUDA
const std::vector<Gpu> kGpus = visible_gpus();
#else
const std::vector<Gpu> kGpus;
#endif

// A GPU's number or -1 for the CPU, and a family.
using Variant = std::tuple<int, std::string>;

struct DeviceTest : testing::TestWithParam<Variant> {
  bool is_gpu() const { return !options.gpu_uuid.empty(); }

  void SetUp() override {
    const int number = std::get<0>(GetParam());
    if (number >= 0) options.gpu_uuid = kGpus.at(number).uuid;
  }

  // In this process, as a worker would.
  Device open() const {
    setenv("CUDA_VISIBLE_DEVICES", options.gpu_uuid.c_str(), 1);
    setenv("PYTORCH_CUDA_ALLOC_CONF", "expandable_segments:True", 1);
    return open_device(is_gpu() ? DeviceKind::kCuda : DeviceKind::kCpu, 2);
  }

  std::vector<Request> mixed_requests() const {
    std::vector<Request> requests;
    for (int64_t i = 0; i < 150; ++i) {
      const RequestShape shape{.rows = local.spec->takes_covariates ? 1 + i % 3 : 1,
                               .context_length = 5 + i * 397 % (i % 4 == 0 ? 2000 : 300),
                               .horizon = 1 + i * 37 % 200};
      requests.push_back(sawtooth(shape, i));
    }
    return requests;
  }

  void expect_the_hosts_answers_despite_a_kill(const std::vector<DeviceOptions>& devices) const {
    const std::vector<Request> requests = mixed_requests();
    RealPool pool(local, devices);
    pool.submit(std::span(requests).first(100));
    ASSERT_TRUE(pool.await_answers(1));
    kill(pool.status().pids.back(), SIGKILL);
    pool.submit(std::span(requests).subspan(100));
    ASSERT_TRUE(pool.await_answers(requests.size()));
    EXPECT_EQ(pool.status().restarts, 1);
    EXPECT_LE(pool.status().peak_bytes, options.memory_bytes);

    const std::unique_ptr<Backend> host = make_portable_backend("cpu");
    const std::unique_ptr<Model> model = load_model(*local.spec, local.folder, *host);
    for (size_t i = 0; i < requests.size(); ++i) {
      ASSERT_THAT(pool.answer(i), testing::Pointwise(testing::DoubleNear(5e-4),
                                                     predict(*model, {&requests[i], 1}, 1)[0]))
          << "request " << i;
    }
  }

  TempFolder folder;
  LocalModel local = write_random_model(small_config(std::get<1>(GetParam())), folder);
  DeviceOptions options{"device", allowed_cores(), 3 * kGiB};
};

TEST_P(DeviceTest, APoolAnswersAsTheHostDoesWithinItsBudgetThoughItsWorkerIsKilled) {
  expect_the_hosts_answers_despite_a_kill({options});
}

// Both ranks are on the same GPU, so that one is enough.
TEST_P(DeviceTest, SoDoesASplitPool) {
  std::vector ranks(2, options);
  ranks[0].cores = {options.cores.front()};
  ranks[1].cores = {options.cores.back()};
  ranks[1].name = "other";
  expect_the_hosts_answers_despite_a_kill(ranks);
}

TEST_P(DeviceTest, TheWarmUpsCostAndTheMarginCoverOtherShapes) {
  const Device device = open();
  const std::unique_ptr<Model> model = load_model(*local.spec, local.folder, *device.backend);
  device.memory.begin_batches();
  Engine engine(*local.spec, *model, device.memory, [] { return true; });
  const BatchCost cost = warm_up(*local.spec, engine, [] { return kAmpleBytes; }).value().batch;
  EXPECT_THAT(prediction_ratios(*local.spec, engine, device.memory, cost, 60),
              testing::Each(testing::Ge(1)));
}

TEST_P(DeviceTest, TheCapRefusesABatchAndTheDeviceGoesOn) {
  const Device device = open();
  const std::unique_ptr<Model> model = load_model(*local.spec, local.folder, *device.backend);
  device.memory.begin_batches();
  Engine engine(*local.spec, *model, device.memory, [] { return true; });
  // Far beyond the slack in a GPU's cap.
  message::Batch batch;
  for (RequestId id = 0; id < 600; ++id)
    batch.starting.push_back({id, sawtooth({.context_length = 2048, .horizon = 1})});
  const int64_t limit_bytes = device.memory.live_bytes() + 16 * kMiB;
  const message::BatchDone refused = engine.run(batch, limit_bytes);
  EXPECT_EQ(refused.outcome, message::BatchOutcome::kOutOfMemory);
  EXPECT_LE(refused.batch_bytes, limit_bytes + device.memory.margin_bytes(limit_bytes));
  batch.starting.resize(2);
  EXPECT_EQ(engine.run(batch, kAmpleBytes).finished.size(), 2);
}

TEST_P(DeviceTest, APassThatYieldsGivesTheSameAnswer) {
  const Device device = open();
  const std::unique_ptr<Model> model = load_model(*local.spec, local.folder, *device.backend);
  device.memory.begin_batches();
  Engine engine(*local.spec, *model, device.memory, [] { return true; });
  expect_yielding_to_be_harmless(engine, device.memory,
                                 sawtooth({.context_length = 2048, .horizon = 8}));
}

INSTANTIATE_TEST_SUITE_P(Devices, DeviceTest,
                         testing::Combine(testing::Range(-1, static_cast<int>(kGpus.size())),
                                          testing::ValuesIn(family_names())),
                         [](const testing::TestParamInfo<Variant>& variant) {
                           const int number = std::get<0>(variant.param);
                           std::string family = std::get<1>(variant.param);
                           std::erase_if(
                               family, [](char letter) { return letter == '-' || letter == '.'; });
                           return formatted(
                               "{}_{}", number < 0 ? "cpu" : formatted("cuda{}", number), family);
                         });

#ifdef AINODE_HAS_CUDA
TEST(Cuda, AGpuOpensOrItsAbsenceIsNamed) {
  EXPECT_THAT(error_of([] { open_device(DeviceKind::kCuda, 1); }),
              testing::HasSubstr(kGpus.empty() ? "CUDA finds no GPU" : "(no error)"));
  if (kGpus.empty()) SKIP_FOR_HARDWARE("a GPU, so the device tests ran on the CPU only");
}
#endif

}  // namespace
}  // namespace ainode::test
