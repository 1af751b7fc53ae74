// The worker on every device present, and on a simulated GPU. It needs no download, and none of the
// node but its pools.

#include "ainode/worker/backends/device.h"

#include <csignal>

#include "ainode/common/os/gpu.h"
#include "ainode/common/os/machine.h"
#include "ainode/worker/backends/cuda/backend.h"
#include "ainode/worker/models/families.h"
#include "ainode/worker/models/load.h"
#include "ainode/worker/warm_up.h"
#include "tests/support/fake_gpu/simulated_accelerator.h"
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

// The other numbers of a device are those of GPUs.
constexpr int kSimulatedGpu = -2;
constexpr int kCpu = -1;

struct Variant {
  int device = kCpu;
  std::string family;
  Precision precision = Precision::kFloat32;
};

// Each family on each device from `first` on. bfloat16 on a CPU has tests of its own.
std::vector<Variant> variants_from(int first) {
  std::vector<Variant> all;
  for (int device = first; device < std::ssize(kGpus); ++device) {
    if (device >= 0 && !kGpus[device].obstacle.empty()) continue;
    const bool lowers = device == kSimulatedGpu || (device >= 0 && kGpus[device].has_bfloat16());
    for (const ModelFamily& family : model_families()) {
      all.push_back({device, std::string(family.name)});
      if (lowers && std::ranges::count(family.precisions, Precision::kBfloat16) > 0)
        all.push_back({device, std::string(family.name), Precision::kBfloat16});
    }
  }
  return all;
}

std::string name_variant(const testing::TestParamInfo<Variant>& variant) {
  auto [number, family, precision] = variant.param;
  std::erase_if(family, [](char letter) { return letter == '-' || letter == '.'; });
  const std::string device = number == kCpu ? "cpu" : formatted("cuda{}", number);
  return formatted("{}_{}_{}", number == kSimulatedGpu ? "simulated" : device, family,
                   name_of(precision));
}

struct DeviceTest : testing::TestWithParam<Variant> {
  void SetUp() override {
    if (GetParam().device >= 0) options.gpu_uuid = kGpus.at(GetParam().device).uuid;
  }

  // In this process, as a worker would.
  Device open() const {
    if (GetParam().device == kSimulatedGpu) {
      return {counted_cpu_memory(),
              make_cuda_backend(make_simulated_accelerator(), OptimisationSet::all())};
    }
    setenv("CUDA_VISIBLE_DEVICES", options.gpu_uuid.c_str(), 1);
    setenv("PYTORCH_CUDA_ALLOC_CONF", "expandable_segments:True", 1);
    Device device =
        open_device(options.is_gpu() ? DeviceKind::kCuda : DeviceKind::kCpu, 2, {precision});
    EXPECT_EQ(device.note, "");
    return device;
  }

  // In bfloat16, to a share of a sawtooth's deviation of 5. It covers the outermost quantiles too.
  void expect_the_hosts_answers(std::span<const Request> requests,
                                const std::function<Prediction(size_t)>& answer) const {
    const double share = GetParam().family == "timesfm-2.5" ? 0.06 : 0.02;
    const double tolerance = precision == Precision::kFloat32 ? 5e-4 : share * 5;
    const std::unique_ptr<Backend> host = make_portable_backend("cpu");
    const std::unique_ptr<Model> model = load_model(*local.spec, local.folder, *host);
    for (size_t i = 0; i < requests.size(); ++i) {
      ASSERT_THAT(answer(i), testing::Pointwise(testing::DoubleNear(tolerance),
                                                predict(*model, {&requests[i], 1}, 1)[0]))
          << "request " << i;
    }
  }

  std::vector<Request> mixed_requests() const {
    std::vector<Request> requests;
    for (int64_t i = 0; i < 150; ++i) {
      const RequestShape shape{.rows = local.spec->takes_covariates ? 1 + i % 3 : 1,
                               .context_length = 5 + i * 397 % (i % 4 == 0 ? 2000 : 300),
                               .horizon = 1 + i * 37 % 200};
      requests.push_back(sawtooth(shape, i));
    }
    if (!local.spec->takes_covariates) return requests;
    Request padded = sawtooth({.rows = 3, .targets = 2, .context_length = 150, .horizon = 20});
    padded.padding = {0, 75, 0};
    std::fill_n(padded.context.begin() + 150, 75, NAN);
    requests.insert(requests.begin(), padded);
    return requests;
  }

  void expect_the_hosts_answers_despite_a_kill(const std::vector<DeviceOptions>& devices) const {
    const std::vector<Request> requests = mixed_requests();
    RealPool pool(local, devices, devices.size() > 1 ? Precision::kFloat32 : precision);
    pool.submit(std::span(requests).first(100));
    ASSERT_TRUE(pool.await_answers(1));
    kill(pool.status().pids.back(), SIGKILL);
    pool.submit(std::span(requests).subspan(100));
    ASSERT_TRUE(pool.await_answers(requests.size()));
    EXPECT_EQ(pool.status().restarts, 1);
    EXPECT_LE(pool.status().peak_bytes, options.memory_bytes);
    EXPECT_EQ(pool.status().message, "");
    expect_the_hosts_answers(requests, [&](size_t i) { return pool.answer(i); });
  }

  const Precision precision = GetParam().precision;
  TempFolder folder;
  LocalModel local = write_random_model(small_config(GetParam().family), folder);
  DeviceOptions options{"device", allowed_cores(), 3 * kGiB};
};

// These start worker processes, so they need a real device.
using DevicePoolTest = DeviceTest;

TEST_P(DevicePoolTest, APoolAnswersAsTheHostDoesWithinItsBudgetThoughItsWorkerIsKilled) {
  expect_the_hosts_answers_despite_a_kill({options});
}

// Both ranks are on the same GPU, so that one is enough.
TEST_P(DevicePoolTest, SoDoesASplitPool) {
  std::vector ranks(2, options);
  ranks[0].cores = {options.cores.front()};
  ranks[1].cores = {options.cores.back()};
  ranks[1].name = "other";
  expect_the_hosts_answers_despite_a_kill(ranks);
}

TEST_P(DeviceTest, RequestsThatJoinAndLeaveGetTheHostsAnswers) {
  const Device device = open();
  const std::unique_ptr<Model> model =
      load_model(*local.spec, local.folder, *device.backend, precision);
  std::vector<Request> requests = mixed_requests();
  requests.resize(13);
  const std::vector<Prediction> answers = predict(*model, requests, 5);
  expect_the_hosts_answers(requests, [&](size_t i) { return answers[i]; });
}

TEST_P(DeviceTest, TheWarmUpsCostAndTheMarginCoverOtherShapes) {
  const Device device = open();
  const std::unique_ptr<Model> model =
      load_model(*local.spec, local.folder, *device.backend, precision);
  device.memory.begin_batches();
  Engine engine(*local.spec, *model, device.memory, [] { return true; });
  const BatchCost cost = warm_up(*local.spec, engine, [] { return kAmpleBytes; }).value().batch;
  EXPECT_THAT(prediction_ratios(*local.spec, engine, device.memory, cost, 60),
              testing::Each(testing::Ge(1)));
}

TEST_P(DeviceTest, TheCapRefusesABatchAndTheDeviceGoesOn) {
  const Device device = open();
  const std::unique_ptr<Model> model =
      load_model(*local.spec, local.folder, *device.backend, precision);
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
  const std::unique_ptr<Model> model =
      load_model(*local.spec, local.folder, *device.backend, precision);
  device.memory.begin_batches();
  Engine engine(*local.spec, *model, device.memory, [] { return true; });
  expect_yielding_to_be_harmless(engine, device.memory,
                                 sawtooth({.context_length = 2048, .horizon = 8}));
}

INSTANTIATE_TEST_SUITE_P(Devices, DeviceTest, testing::ValuesIn(variants_from(kSimulatedGpu)),
                         name_variant);
INSTANTIATE_TEST_SUITE_P(Devices, DevicePoolTest, testing::ValuesIn(variants_from(kCpu)),
                         name_variant);

#ifdef AINODE_HAS_CUDA
TEST(Cuda, AGpuOpensOrItsAbsenceIsNamed) {
  if (!kGpus.empty()) setenv("CUDA_VISIBLE_DEVICES", kGpus.back().uuid.c_str(), 1);
  EXPECT_THAT(error_of([] { open_device(DeviceKind::kCuda, 1); }),
              testing::HasSubstr(kGpus.empty() ? "CUDA cannot open" : "(no error)"));
  if (kGpus.empty()) SKIP_FOR_HARDWARE("a GPU, so the device tests ran on the CPU only");
}
#endif

}  // namespace
}  // namespace ainode::test
