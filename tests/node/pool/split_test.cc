// A model split across two devices, with real workers.

#include <csignal>

#include "ainode/common/os/machine.h"
#include "tests/support/forecasts.h"

namespace ainode::test {
namespace {

using testing::HasSubstr;

std::string on_two_devices(const std::string& model) {
  const std::vector<int> cores = allowed_cores();
  return formatted(
      "[node]\ndefault_model = '{}'\n[[device]]\nname = 'cpu:0'\ncores = '{}'\n[[device]]\nname = "
      "'cpu:1'\ncores = '{}'\n",
      model, cores.front(), cores.back());
}

std::string split_config(const std::string& model) {
  return formatted("{}[[pool]]\nmodel = '{}'\nshard_across = ['cpu:0', 'cpu:1']\n",
                   on_two_devices(model), model);
}

// In and out of the kernel.
int64_t processor_ticks(int pid) {
  const std::string stat = read_file(formatted("/proc/{}/stat", pid));
  const std::vector<std::string_view> fields = split(stat, ' ');
  return std::stoll(std::string(fields.at(13))) + std::stoll(std::string(fields.at(14)));
}

TEST(SplitBudget, AModelRunsOnDevicesThatCannotHoldItWhole) {
  SKIP_WITHOUT_MODEL("chronos-2");
  constexpr int64_t kBudgetBytes = 500 * kMiB;
  const std::string memory = formatted("memory = '{}B'\n", kBudgetBytes);
  const std::vector<api::Series> series = waves(20, 1000);
  const auto forecast = [&](const TestHome& home) {
    return run(home.endpoint(), integer_job(24), series);
  };
  EXPECT_THAT(error_of([&] { forecast(TestHome("[[pool]]\nmodel = 'chronos-2'\n" + memory)); }),
              HasSubstr("is too small"));
  const Results whole = forecast(TestHome());

  const TestHome home(split_config("chronos-2") + memory);
  expect_same_numbers(forecast(home), whole);
  const api::NodeStatus status = home.status();
  ASSERT_EQ(status.pools.size(), 1);
  EXPECT_EQ(status.pools[0].device, "cpu:0,cpu:1");
  ASSERT_EQ(status.pools[0].pids.size(), 2);
  for (const int rank : {0, 1}) {
    EXPECT_EQ(status.devices.at(rank).reserved_bytes, kBudgetBytes);
    const int64_t peak_bytes = peak_resident_bytes(status.pools[0].pids[rank]);
    EXPECT_LE(peak_bytes, kBudgetBytes);
    std::cout << "Rank " << rank << " has held " << format_bytes(peak_bytes) << ".\n";
  }
}

struct SplitPool : testing::Test {
  void SetUp() override { SKIP_WITHOUT_MODEL(kSmallModel); }
};

TEST_F(SplitPool, AFaultOfEitherRankRestartsBothAndLosesNothing) {
  const TestHome home(split_config(kSmallModel));
  const std::vector<api::Series> series = waves(150, 200);
  const Results expected = run(home.endpoint(), integer_job(70), series);
  for (const int rank : {0, 1}) {
    const std::vector<int32_t> before = home.status().pools.at(0).pids;
    expect_same_numbers(
        run(home.endpoint(), integer_job(70), series, [&] { kill(before.at(rank), SIGKILL); }),
        expected);
    EXPECT_EQ(home.status().pools.at(0).restarts, rank + 1);
    EXPECT_TRUE(std::ranges::none_of(before, is_alive));
    EXPECT_THAT(home.log(), HasSubstr(formatted(" on cpu:{}\n", rank)));
  }
}

TEST_F(SplitPool, ClosingAJobStopsEveryRank) {
  const TestHome home(split_config(kSmallModel) + "max_step_tokens = 1000000\n");
  {
    const BackgroundJob endless(home.endpoint(), integer_job(5000), waves(100, 2000));
    ASSERT_TRUE(eventually([&] { return home.status().pools.at(0).running > 0; }));
  }
  const std::vector<int32_t> ranks = home.status().pools.at(0).pids;
  const auto ticks = [&] { return processor_ticks(ranks.at(0)) + processor_ticks(ranks.at(1)); };
  EXPECT_TRUE(eventually([&] {
    const int64_t before = ticks();
    std::this_thread::sleep_for(Milliseconds(300));
    return ticks() == before;
  }));
  EXPECT_EQ(run(home.endpoint(), integer_job(5), {wave(50)}).at(0).status, "ok");
  EXPECT_EQ(home.status().pools.at(0).pids, ranks);
}

TEST_F(SplitPool, ItTakesTurnsWithThePoolsOfEachDevice) {
  const std::string other = "chronos-bolt-small";
  SKIP_WITHOUT_MODEL(other);
  const TestHome home(
      formatted("{}max_running = 2\n[[pool]]\nmodel = 'theta'\ndevice = 'cpu:0'\n[[pool]]\nmodel = "
                "'{}'\ndevice = 'cpu:1'\nmax_running = 2\n",
                split_config(kSmallModel), other));
  const std::vector<api::Series> series = waves(5000, 100);
  const BackgroundJob on_both(home.endpoint(), integer_job(130), series);
  const BackgroundJob on_second(home.endpoint(), job_for(other, 130), series);
  ASSERT_TRUE(eventually([&] { return on_both.answered() > 5 && on_second.answered() > 5; }));
  EXPECT_EQ(run(home.endpoint(), job_for("theta", 5), waves(50, 100)).size(), 50);
  EXPECT_LT(std::max(on_both.answered(), on_second.answered()), 5000);
}

TEST_F(SplitPool, ItIsUnloadedWholeAndComesBackSplit) {
  const TestHome home(split_config(kSmallModel));
  run(home.endpoint(), integer_job(5), {wave(50)});
  const std::vector<int32_t> ranks = home.status().pools.at(0).pids;
  EXPECT_EQ(run_ainode({"model", "unload", kSmallModel}).exit_code, 0);
  EXPECT_TRUE(std::ranges::none_of(ranks, is_alive));
  for (const auto& device : home.status().devices) EXPECT_EQ(device.reserved_bytes, 0);
  run(home.endpoint(), integer_job(5), {wave(50)});
  EXPECT_EQ(home.status().pools.at(0).device, "cpu:0,cpu:1");
}

}  // namespace
}  // namespace ainode::test
