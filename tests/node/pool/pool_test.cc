// Budgets and faults, with real workers.

#include <sys/ptrace.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "tests/support/forecasts.h"

namespace ainode::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

// Batches have no cap of their own, so the budget is what limits them.
std::string pool_config(const std::string& model, int64_t bytes) {
  return formatted(
      "[node]\ndefault_model = '{}'\n[[pool]]\nmodel = '{}'\nmemory = '{}B'\nmax_step_tokens = "
      "1000000\n",
      model, model, bytes);
}

using Budget = testing::TestWithParam<std::string>;

TEST_P(Budget, ATightOneGivesTheSameNumbersAndHolds) {
  const std::string& model = GetParam();
  SKIP_WITHOUT_MODEL(model);
  const std::vector<api::Series> series = waves(model == kSmallModel ? 250 : 40, 1500);
  Results expected;
  api::PoolStatus roomy;
  {
    const TestHome home(pool_config(model, 2 * kGiB));
    expected = run(home.endpoint(), integer_job(24), series);
    roomy = home.status().pools.at(0);
  }

  // A fiftieth of a budget is margin.
  const int64_t budget_bytes = (roomy.reserved_bytes - 2 * kGiB / 50 + 16 * kMiB) * 50 / 49;
  ASSERT_GT(roomy.peak_bytes, budget_bytes) << "the whole query would fit";
  const TestHome home(pool_config(model, budget_bytes));
  expect_same_numbers(run(home.endpoint(), integer_job(24), series), expected);
  const api::PoolStatus tight = home.status().pools.at(0);
  EXPECT_EQ(tight.restarts, 0);
  EXPECT_LE(tight.peak_bytes, budget_bytes);
  EXPECT_LE(peak_resident_bytes(tight.pids.at(0)), budget_bytes);
  std::cout << "Peak " << format_bytes(tight.peak_bytes) << " of " << format_bytes(budget_bytes)
            << "; with room to spare, " << format_bytes(roomy.peak_bytes) << ".\n";

  // The small model's unrolled paths fit too. What can never fit gets its status.
  const bool fits = model == kSmallModel;
  const api::SeriesResult unrolled =
      run(home.endpoint(), integer_job(1100), {wave(fits ? 200 : 8000)})[0];
  EXPECT_THAT(unrolled.status + unrolled.message,
              ContainsRegex(fits ? "ok" : "too_largethe series needs .*[0-9]+ bytes"));
}

INSTANTIATE_TEST_SUITE_P(Models, Budget,
                         testing::Values("chronos-2", "chronos-bolt-tiny", "timesfm-2.5"));

struct PoolTest : testing::Test {
  void SetUp() override { SKIP_WITHOUT_MODEL(kSmallModel); }

  void expect_no_loss(const TestHome& home, const std::function<void()>& fault) const {
    const Results expected = run(home.endpoint(), options, series);
    expect_same_numbers(run(home.endpoint(), options, series, fault), expected);
  }

  // A horizon of two passes, so that workers hold state.
  api::JobOptions options = integer_job(70);
  std::vector<api::Series> series = waves(150, 200);
};

TEST_F(PoolTest, ABudgetTooSmallToStartSaysWhatWouldDo) {
  const TestHome home(pool_config(kSmallModel, 64 * kMiB));
  const std::string error = error_of([&] { run(home.endpoint(), options, series); });
  ASSERT_THAT(error, ContainsRegex("a memory of at least .* then restart the node"));
  EXPECT_EQ(home.status().pools.at(0).state, "failed");

  run_ainode({"stop"});
  const std::string remedy = error.substr(0, error.find(kInTheConfig));
  const int64_t advised = parse_bytes(remedy.substr(remedy.rfind(' '))).value();
  home.folder().write("ainode.toml", pool_config(kSmallModel, advised));
  EXPECT_EQ(run(home.endpoint(), integer_job(5), {wave(100)}).at(0).status, "ok");
}

TEST(Pool, OneWhoseModelCannotBeHadSaysSo) {
  const TestHome home(pool_config(kSmallModel, kGiB));
  run_ainode({"serve", "--on-demand"},
             {"HF_HUB_OFFLINE=1", "HF_HUB_CACHE=" + home.folder() / "hub"});
  EXPECT_TRUE(eventually([&] {
    return file_size(home.folder() / "node.log") > 0 && home.status().pools.at(0).state == "failed";
  }));
  EXPECT_THAT(home.status().pools.at(0).message, HasSubstr("HF_HUB_OFFLINE"));
}

TEST_F(PoolTest, AWorkerIsPinnedAndLogLinesAreTagged) {
  const std::string core = formatted("{}", sched_getcpu());
  const TestHome home(
      formatted("{}[[device]]\nname = 'cpu:3'\ncores = '{}'\n", kSmallModelConfig, core));
  run(home.endpoint(), options, {wave(30)});
  EXPECT_THAT(read_file(formatted("/proc/{}/status", home.status().pools.at(0).pids.at(0))),
              HasSubstr(formatted("Cpus_allowed_list:\t{}\n", core)));
  EXPECT_THAT(home.log(), ContainsRegex(R"(\[Inference]\[Device-cpu:3]\[Pool-0]\[ID-[0-9a-f]+])"));
}

TEST_F(PoolTest, AKilledWorkerLosesNothing) {
  const TestHome home(kSmallModelConfig);
  expect_no_loss(home, [&] { kill(home.status().pools.at(0).pids.at(0), SIGKILL); });
  EXPECT_EQ(home.status().pools.at(0).restarts, 1);
}

TEST_F(PoolTest, AWorkerKilledAgainAndAgainLosesNothing) {
  const TestHome home(kSmallModelConfig);
  series = waves(300, 200);
  const Results expected = run(home.endpoint(), options, series);
  const auto kill_six = [&] {
    int killed = 0;
    // In a batch, or before it is ready.
    for (const bool lets_it_work : {true, false, true, true, false, true}) {
      api::PoolStatus pool;
      ASSERT_TRUE(eventually([&] {
        pool = home.status().pools.at(0);
        return !pool.pids.empty() && pool.pids[0] != killed &&
               (!lets_it_work || pool.state == "ready");
      }));
      if (lets_it_work) std::this_thread::sleep_for(Milliseconds(30));
      killed = pool.pids[0];
      kill(killed, SIGKILL);
    }
  };
  std::jthread killer;
  expect_same_numbers(
      run(home.endpoint(), options, series, [&] { killer = std::jthread(kill_six); }), expected);
  killer.join();
  EXPECT_TRUE(eventually([&] { return home.status().pools.at(0).restarts == 6; }));
}

TEST_F(PoolTest, AHungWorkerHoldsUpNoOtherPool) {
  SKIP_WITHOUT_MODEL("chronos-bolt-small");
  const TestHome home(kSmallModelConfig);
  const BackgroundJob bulk(home.endpoint(), options, waves(3000, 500));
  ASSERT_TRUE(eventually([&] { return bulk.answered() > 0; }));
  kill(home.status().pools.at(0).pids.at(0), SIGSTOP);
  options.__set_model("chronos-bolt-small");
  EXPECT_EQ(run(home.endpoint(), options, {wave(30)}).at(0).status, "ok");
  EXPECT_EQ(home.status().pools.at(0).state, "stalled");
}

TEST_F(PoolTest, AHungWorkerIsReplaced) {
  const TestHome home(kSmallModelConfig + "worker_timeout_seconds = 5\n");
  expect_no_loss(home, [&] { kill(home.status().pools.at(0).pids.at(0), SIGSTOP); });
  EXPECT_THAT(home.log(), HasSubstr("no progress for 5 seconds"));
}

TEST_F(PoolTest, AWorkerThatDoesNotEndFailsItsPoolAndHoldsUpNothingElse) {
  const TestHome home(kSmallModelConfig);
  run(home.endpoint(), options, {wave(30)});
  // A parent does not hear of a traced child's end before the tracer does.
  const int worker = home.status().pools.at(0).pids.at(0);
  if (ptrace(PTRACE_SEIZE, worker, 0, 0) != 0) GTEST_SKIP() << "needs ptrace";
  kill(worker, SIGKILL);
  EXPECT_THAT(error_of([&] { run(home.endpoint(), options, {wave(30)}); }),
              HasSubstr("does not end"));
  EXPECT_GT(home.status().devices.at(0).reserved_bytes, 0);
  waitpid(worker, nullptr, 0);
  EXPECT_TRUE(eventually([&] {
    return error_of([&] { run(home.endpoint(), options, {wave(30)}); }) == "(no error)";
  }));
}

TEST_F(PoolTest, AKilledNodeLeavesNoWorkerAndTheQueryGoesOn) {
  const TestHome home(kSmallModelConfig);
  const int node = home.status().pid;
  int worker = 0;
  expect_no_loss(home, [&] {
    worker = home.status().pools.at(0).pids.at(0);
    kill(node, SIGKILL);
  });
  EXPECT_FALSE(is_alive(worker));
  for (const auto& entry : std::filesystem::directory_iterator("/dev/shm")) {
    EXPECT_THAT(entry.path().string(), Not(HasSubstr(formatted("_{}_", worker))));
  }
}

TEST_F(PoolTest, AClientThatOutstaysItsLeaseStillGetsEveryAnswer) {
  const TestHome home(kSmallModelConfig);
  options.__set_lease_ms(500);
  expect_no_loss(home, [&] { EXPECT_TRUE(eventually([&] { return home.status().jobs == 0; })); });
}

TEST_F(PoolTest, SigtermLetsOpenJobsFinish) {
  const TestHome home(kSmallModelConfig);
  const int node = home.status().pid;
  expect_no_loss(home, [&] { kill(node, SIGTERM); });
  EXPECT_TRUE(eventually([&] { return !is_alive(node); }));
  EXPECT_THAT(home.log(), Not(HasSubstr("failed")));
}

}  // namespace
}  // namespace ainode::test
