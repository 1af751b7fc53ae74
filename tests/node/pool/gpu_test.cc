// The real node and worker on fake GPUs, whose driver reports what a test takes as another
// program's.

#include <unistd.h>

#include "ainode/common/os/paths.h"
#include "tests/node/iotdb/iotdb_node.h"
#include "tests/support/fake_gpu/fake_gpu.h"
#include "tests/support/forecasts.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::string kBothGpus =
    "[[device]]\nname = 'cuda:0'\nmemory = '90%'\n[[device]]\nname = 'cuda:1'\nmemory = '80%'\n";

struct GpuTest : testing::Test {
  void SetUp() override {
    SKIP_WITHOUT_MODEL(kSmallModel);
    setenv("FAKE_GPUS", (folder / "gpus").c_str(), 1);
    unsetenv("CUDA_VISIBLE_DEVICES");
    // A node looks for its workers beside itself.
    for (const char* name : {"bin", "libexec"}) create_folders(folder / name);
    folder.write("cuda/torch/lib/libtorch_cuda.so", "");
    std::filesystem::create_symlink(installed_file("libexec/ainode-worker"),
                                    folder / "libexec/ainode-worker");
    std::filesystem::copy_file(installed_file("bin/ainode"), folder / "bin/ainode");
    std::filesystem::create_symlink(installed_file("libexec/fake-gpu-worker"),
                                    folder / "libexec/ainode-worker-cuda");
  }

  void start(const std::string& config, std::vector<std::string> variables = {}) {
    home.emplace(kSmallModelConfig + config);
    variables.push_back("LD_LIBRARY_PATH=" + installed_file("tests/fake_gpu"));
    ChildProcess({{folder / "bin/ainode", "serve", "--on-demand"}, variables}).wait();
    ASSERT_TRUE(eventually([&] { return file_size(home->folder() / "node.log") > 0; }));
  }
  void start_pool(const std::string& settings) {
    start(formatted("{}[[pool]]\nmodel = '{}'\ndevice = 'cuda:1'\n{}", kBothGpus, kSmallModel,
                    settings));
  }
  api::PoolStatus pool() const { return home->status().pools.at(0); }
  Results forecast(const std::vector<api::Series>& series) const {
    return run(home->endpoint(), integer_job(70), series);
  }

  // As another program would.
  static void leave_free(const std::string& uuid, int64_t bytes) {
    take_fake_gpu_bytes(uuid, getpid(), 0);
    take_fake_gpu_bytes(uuid, getpid(), fake_gpu_free_bytes(uuid) - bytes);
  }

  TempFolder folder;
  std::optional<TestHome> home;
};

TEST_F(GpuTest, AWorkerSeesOnlyItsGpuKeepsItsBudgetAndHasTwoBatchesInFlight) {
  start_pool("memory = '470MiB'\nmax_step_tokens = 1000000\n");
  forecast(waves(200, 1500));
  EXPECT_THAT(read_file(formatted("/proc/{}/environ", pool().pids.at(0))),
              HasSubstr("CUDA_VISIBLE_DEVICES=GPU-1"));
  EXPECT_EQ(fake_gpu_free_bytes("GPU-0"), kFakeGpuBytes);
  EXPECT_THAT(pool().peak_bytes, AllOf(testing::Gt(440 * kMiB), testing::Le(470 * kMiB)));
  EXPECT_THAT(home->log(), Not(HasSubstr("out of memory")));

  // One request a batch, and one seat for the job beside the batches in flight.
  home.reset();
  start_pool("max_step_tokens = 1\n");
  const BackgroundJob bulk(home->endpoint(), integer_job(3), waves(5000, 500));
  EXPECT_TRUE(eventually([&] { return pool().running == 2; }));
}

TEST_F(GpuTest, APoolWaitsForMemoryThatAnotherProgramHolds) {
  leave_free("GPU-1", kGiB);
  start_pool("memory = '2GiB'\n");
  EXPECT_THAT(error_of([&] { forecast({wave(50)}); }),
              HasSubstr("its budget is 2GiB, and other programs leave 1GiB"));
  EXPECT_EQ(pool().state, "failed");
  leave_free("GPU-1", 2 * kGiB);
  EXPECT_EQ(forecast({wave(50)}).at(0).status, "ok");
}

TEST_F(GpuTest, ReplicasDoNotCountTheSameFreeMemoryTwice) {
  leave_free("GPU-1", 3 * kGiB);
  start_pool("memory = '2GiB'\nreplicas = 2\n");
  EXPECT_TRUE(eventually([&] {
    const api::NodeStatus status = home->status();
    return std::set{status.pools.at(0).state, status.pools.at(1).state} ==
           std::set<std::string>{"failed", "ready"};
  }));
  EXPECT_EQ(forecast({wave(50)}).at(0).status, "ok");
}

TEST_F(GpuTest, APoolOnDemandGoesWhereThereIsRoomAndTakesNoMore) {
  leave_free("GPU-0", kGiB);
  leave_free("GPU-1", kGiB);
  start(kBothGpus);
  EXPECT_THAT(error_of([&] { forecast({wave(50)}); }), HasSubstr("and other programs"));
  leave_free("GPU-1", 2 * kGiB);
  EXPECT_EQ(forecast({wave(50)}).at(0).status, "ok");
  EXPECT_EQ(pool().device, "cuda:1");
  EXPECT_EQ(pool().budget_bytes, 2 * kGiB);
}

TEST_F(GpuTest, AWorkerIsReplacedAfterAFaultAndAGpuThatKeepsFaultingFailsItsPool) {
  start_pool("");
  const Results expected = forecast({wave(50)});
  const std::string fault = fake_gpu_fault_file("GPU-1");
  std::ofstream(fault) << "fault";
  EXPECT_THAT(error_of([&] { forecast(waves(50, 100)); }), HasSubstr("keeps ending as it starts"));
  EXPECT_EQ(pool().state, "failed");
  EXPECT_THAT(home->log(), HasSubstr("illegal memory access"));
  std::filesystem::remove(fault);
  expect_same_numbers(forecast({wave(50)}), expected);
}

TEST_F(GpuTest, ALoadThatFailsLeavesNoPoolAndAClassicalModelAsksForACpu) {
  start(kBothGpus);
  create_folders(fake_gpu_folder("GPU-1"));
  std::ofstream(fake_gpu_fault_file("GPU-1")) << "fault";
  EXPECT_THAT(run_ainode({"model", "load", kSmallModel, "--device", "cuda:1"}).err,
              HasSubstr("cannot start"));
  // This must not bring the failed pool back.
  EXPECT_THAT(run_ainode({"model", "load", kSmallModel, "--device", "cuda:9"}).err,
              HasSubstr("no device 'cuda:9'"));
  EXPECT_EQ(forecast({wave(50)}).at(0).status, "ok");
  EXPECT_EQ(pool().device, "cuda:0");
  EXPECT_THAT(run_ainode({"model", "load", "ets"}).err, HasSubstr("needs a CPU"));
  EXPECT_THAT(run_ainode({"model", "load", "ets", "--device", "cuda:0"}).err,
              HasSubstr("on a CPU only"));
}

TEST_F(GpuTest, BatchesShrinkWhenAnotherProgramTakesMemoryAndRecoverWhenItLeaves) {
  start_pool("memory = '1GiB'\nmax_step_tokens = 4000\n");
  const std::vector<api::Series> series = waves(60, 400);
  const Results expected = forecast(series);
  leave_free("GPU-1", 6 * kMiB);
  expect_same_numbers(forecast(series), expected);
  EXPECT_THAT(home->log(), HasSubstr("ran out of memory"));

  // Under `raw` the second pass has nine copies of the series, which do not fit.
  api::JobOptions large = integer_job(70);
  large.__set_raw(true);
  const api::SeriesResult refused = run(home->endpoint(), large, {wave(2000)}).at(0);
  EXPECT_THAT(refused.status + refused.message,
              AllOf(HasSubstr("failed"), HasSubstr("another program")));
  leave_free("GPU-1", kGiB);
  EXPECT_EQ(run(home->endpoint(), large, {wave(2000)}).at(0).status, "ok");
  EXPECT_EQ(pool().restarts, 0);
}

TEST_F(GpuTest, WithNoConfigTheGpusAreUsedAndOneThatDoesNotAnswerHidesNoOther) {
  for (const auto& [state, reason] :
       {std::pair("lost", "it does not answer"), std::pair("hung", "it does not answer"),
        std::pair("old", "its compute capability is 6.0"),
        std::pair("partitioned", "it is partitioned (MIG)")}) {
    start("", {formatted("FAKE_GPU_0={}", state)});
    EXPECT_EQ(forecast({wave(50)}).at(0).status, "ok");
    EXPECT_EQ(pool().device, "cuda:1");
    EXPECT_EQ(pool().message, "");
    EXPECT_THAT(run_ainode({"status"}).out,
                HasSubstr(formatted("cuda:0 is not used, because {}", reason)));
  }
  start("", {"FAKE_GPU_0=lost", "CUDA_VISIBLE_DEVICES=GPU-0,GPU-1"});
  EXPECT_EQ(home->status().devices.back().name, "cuda:1");
}

TEST_F(GpuTest, WithoutItsLibrariesANodeSaysWhatToInstallAndUsesTheCpu) {
  std::filesystem::remove_all(folder / "cuda");
  start("");
  EXPECT_THAT(home->status().gpu, HasSubstr("run " + folder / "bin/install-cuda"));
  EXPECT_EQ(forecast({wave(50)}).at(0).status, "ok");
  EXPECT_EQ(pool().device, "cpu");
}

TEST_F(GpuTest, AModelMovesOffGpusThatNobodyChoseAndThatCannotStartIt) {
  for (const char* uuid : {"GPU-0", "GPU-1"}) {
    create_folders(fake_gpu_folder(uuid));
    std::ofstream(fake_gpu_fault_file(uuid)) << "fault";
  }
  const auto expect_it_on_the_cpu = [&] {
    ASSERT_TRUE(eventually([&] {
      const std::vector<api::PoolStatus> pools = home->status().pools;
      return pools.size() == 1 && pools[0].state == "ready";
    }));
    EXPECT_EQ(pool().device, "cpu");
    EXPECT_THAT(pool().message, HasSubstr("on cuda:0 cannot start"));
  };
  start("");
  EXPECT_EQ(forecast({wave(50)}).at(0).status, "ok");
  expect_it_on_the_cpu();
  EXPECT_TRUE(pool().on_demand);

  for (const std::string& config :
       {std::string(), formatted("[[pool]]\nmodel = '{}'\n", kSmallModel)}) {
    start(config, {"CUDA_VISIBLE_DEVICES=0"});
    // A configured pool moves before anything asks for it.
    if (!config.empty()) expect_it_on_the_cpu();
    EXPECT_EQ(run_ainode({"model", "load", kSmallModel}).exit_code, 0);
    expect_it_on_the_cpu();
    EXPECT_FALSE(pool().on_demand);
  }
}

TEST_F(GpuTest, ADriverThatCannotBeUsedIsNamed) {
  for (const auto& [state, reason] : {std::pair("mismatched", "its driver does not start"),
                                      std::pair("outdated", "its driver is for CUDA 11")}) {
    start("", {formatted("FAKE_GPU_0={}", state)});
    EXPECT_THAT(home->status().gpu, HasSubstr(reason));
    EXPECT_EQ(home->status().devices.size(), 1);
  }
}

TEST_F(GpuTest, AKernelThatIsWrongOrCrashesGivesWayToThePortablePath) {
  start("");
  const Results expected = forecast(waves(5, 300));
  for (const auto& [fault, note] :
       {std::pair("wrong_norm",
                  "portable path for fused_norm, because the check at its start failed"),
        std::pair("crash", "portable path for everything, because an earlier worker crashed")}) {
    start("", {formatted("FAKE_GPU_FAULT={}", fault)});
    expect_same_numbers(forecast(waves(5, 300)), expected);
    EXPECT_THAT(pool().device, HasSubstr("cuda"));
    EXPECT_THAT(run_ainode({"status"}).out, HasSubstr(note));
  }
}

TEST_F(GpuTest, IotdbKnowsEachGpuByItsNumber) {
  const TestHome own_home;
  const Address address = Address::parse(reserve_address());
  const LoopbackSocket silent_seed;
  const std::string properties = folder.write(
      "ainode.properties",
      formatted("ain_rpc_port={}\nain_seed_config_node={}", address.port, silent_seed.address()));
  ChildProcess node({{folder / "bin/ainode", "serve", "--config", properties},
                     {"LD_LIBRARY_PATH=" + installed_file("tests/fake_gpu")}});
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(own_home.folder() / "node.sock"); }));
  DataNode data(address);
  wire::DevicesReply devices;
  data.client.showAIDevices(devices);
  EXPECT_EQ(devices.types, (Options{{"0", "cuda"}, {"1", "cuda"}, {"cpu", "cpu"}}));
  EXPECT_EQ(data.load(kSmallModel, {"0", "1"}), "200");
  data.expect_loaded("0 chronos_bolt_tiny 1, 1 chronos_bolt_tiny 1");
  EXPECT_EQ(data.unload(kSmallModel, {"0"}), "200");
  data.expect_loaded("1 chronos_bolt_tiny 1");
  EXPECT_EQ(data.forecast(kSmallModel, make_block(ramp(32)), 4).size(), 4);
  EXPECT_THAT(data.load("arima", {"1"}), HasSubstr("1509"));
  EXPECT_EQ(run_ainode({"stop"}).exit_code, 0);
  EXPECT_EQ(node.wait().code, 0);
}

TEST_F(GpuTest, ASplitPoolHasARankOnEachGpu) {
  start(
      formatted("{}[[pool]]\nmodel = '{}'\nshard_across = ['cuda:0', 'cuda:1']\nmemory = '1GiB'\n",
                kBothGpus, kSmallModel));
  EXPECT_EQ(forecast(waves(20, 500)).back().status, "ok");
  for (const int rank : {0, 1}) {
    EXPECT_THAT(read_file(formatted("/proc/{}/environ", pool().pids.at(rank))),
                HasSubstr(formatted("CUDA_VISIBLE_DEVICES=GPU-{}", rank)));
    EXPECT_LT(fake_gpu_free_bytes(formatted("GPU-{}", rank)), kFakeGpuBytes);
  }
}

}  // namespace
}  // namespace ainode::test
