// How jobs share a pool, and pools a device, with real workers.

#include <csignal>
#include <filesystem>

#include "ainode/common/os/machine.h"
#include "tests/support/forecasts.h"

namespace ainode::test {
namespace {

using testing::HasSubstr;

const std::string kOtherModel = "chronos-bolt-small";

std::string pool_for(const std::string& model) {
  return formatted("[[pool]]\nmodel = '{}'\n", model);
}

bool is_running(const TestHome& home) {
  const std::vector<ListedJob> jobs = list_jobs(home.endpoint());
  return !jobs.empty() && jobs.back().state == "running";
}

struct Sharing : testing::Test {
  void SetUp() override {
    SKIP_WITHOUT_MODEL(kSmallModel);
    SKIP_WITHOUT_MODEL(kOtherModel);
  }
};

TEST_F(Sharing, ASmallJobPassesABulkOne) {
  const TestHome home(kSmallModelConfig);
  const BackgroundJob bulk(home.endpoint(), integer_job(500), waves(1000, 1000));
  ASSERT_TRUE(eventually([&] { return bulk.answered() > 0; }));
  EXPECT_EQ(run(home.endpoint(), integer_job(5), {wave(50)}).at(0).status, "ok");
  EXPECT_GT(home.status().pools.at(0).waiting, 100);
}

TEST_F(Sharing, AShortRequestOvertakesALongRollout) {
  SKIP_WITHOUT_MODEL("timesfm-2.5");
  const TestHome home;
  const BackgroundJob rollout(home.endpoint(), job_for("timesfm-2.5", 10'000), {wave(100)});
  ASSERT_TRUE(eventually([&] { return is_running(home); }));
  EXPECT_EQ(run(home.endpoint(), job_for("timesfm-2.5", 5), {wave(50)}).at(0).status, "ok");
  EXPECT_EQ(rollout.answered(), 0);
  // Its cache is counted: 200 KiB for each of 2 * (4 + 4 * 77) tokens.
  EXPECT_GT(list_jobs(home.endpoint()).at(0).peak_bytes, 624 * 200 * kKiB);
}

TEST_F(Sharing, AnOversizedRequestYieldsBetweenLayers) {
  SKIP_WITHOUT_MODEL("chronos-2");
  const TestHome home;
  api::JobOptions options = job_for("chronos-2", 5);
  options.__set_past_covariate_cols(std::vector<std::string>(15, "x"));
  api::Series large = wave(8192);
  api::Covariate covariate;
  covariate.__set_numbers(large.values);
  large.__set_covariates(std::vector(15, covariate));
  const BackgroundJob one_pass(home.endpoint(), options, {large});
  ASSERT_TRUE(eventually([&] { return is_running(home); }));
  EXPECT_EQ(run(home.endpoint(), job_for("chronos-2", 5), {wave(50)}).at(0).status, "ok");
  EXPECT_EQ(list_jobs(home.endpoint()).at(0).answered, 0);
}

TEST_F(Sharing, PoolsOnOneDeviceTakeTurns) {
  const TestHome home(formatted("{}max_running = 2\n{}max_running = 2\n", pool_for(kSmallModel),
                                pool_for(kOtherModel)));
  const BackgroundJob first(home.endpoint(), job_for(kSmallModel, 130), waves(5000, 100));
  const BackgroundJob second(home.endpoint(), job_for(kOtherModel, 130), waves(5000, 100));
  EXPECT_TRUE(eventually([&] { return first.answered() > 5 && second.answered() > 5; }));
  EXPECT_LT(std::max(first.answered(), second.answered()), 5000);
}

TEST_F(Sharing, AReadyPoolAnswersWhileAnotherStartsOrRestarts) {
  SKIP_WITHOUT_MODEL("chronos-2");
  const TestHome home(kSmallModelConfig);
  run(home.endpoint(), integer_job(5), {wave(50)});
  const auto other_is = [&](std::string_view state) {
    const std::vector<api::PoolStatus> pools = home.status().pools;
    return pools.size() == 2 && pools[1].state == state;
  };
  const auto calls_while_it_starts = [&] {
    EXPECT_TRUE(eventually([&] { return other_is("warming"); }));
    int calls = -1;
    for (; other_is("warming"); ++calls) run(home.endpoint(), integer_job(5), {wave(50)});
    return calls;
  };
  RunningCommand load({"model", "load", "chronos-2"});
  EXPECT_GT(calls_while_it_starts(), 2);
  ASSERT_EQ(load.wait().exit_code, 0);
  kill(home.status().pools.at(1).pids.at(0), SIGKILL);
  EXPECT_GT(calls_while_it_starts(), 2);
}

TEST_F(Sharing, AWorkerTakesNothingFromDevShm) {
  const TestHome home(kSmallModelConfig);
  run(home.endpoint(), integer_job(5), {wave(50)});
  // A container gives it 64 MiB.
  EXPECT_THAT(read_file(formatted("/proc/{}/maps", home.status().pid)), Not(HasSubstr("/dev/shm")));
}

TEST_F(Sharing, ReplicasAllWorkAndOneCoversForAnother) {
  const TestHome home(kSmallModelConfig + pool_for(kSmallModel) +
                      "replicas = 2\nmax_running = 3\n");
  const BackgroundJob bulk(home.endpoint(), integer_job(130), waves(5000, 100));
  std::set<int> workers;
  ASSERT_TRUE(eventually([&] {
    const api::NodeStatus status = home.status();
    for (const api::PoolStatus& pool : status.pools) {
      EXPECT_LE(pool.running, 3);
      if (pool.running > 0) workers.insert(pool.pids.at(0));
    }
    return workers.size() == 2;
  }));
  EXPECT_EQ(home.status().pools.size(), 2);
  kill(*workers.begin(), SIGSTOP);
  const int64_t before = bulk.answered();
  EXPECT_TRUE(eventually([&] { return bulk.answered() > before + 10; }));
}

TEST_F(Sharing, AnIdleReplicaTakesOverFromAStalledOne) {
  const TestHome home(kSmallModelConfig + pool_for(kSmallModel) + "replicas = 2\n");
  ASSERT_TRUE(eventually([&] {
    return std::ranges::count(home.status().pools, "ready", &api::PoolStatus::state) == 2;
  }));
  kill(home.status().pools.at(0).pids.at(0), SIGSTOP);
  api::JobOptions options = integer_job(5);
  options.__set_timeout(60);
  EXPECT_EQ(run(home.endpoint(), options, waves(300, 500)).size(), 300);
  EXPECT_THAT(home.log(), HasSubstr("while another pool is idle"));
}

TEST_F(Sharing, EveryThreadOfAWorkerKeepsToItsDevicesCores) {
  const std::vector<int> cores = allowed_cores();
  if (cores.size() < 2) GTEST_SKIP() << "needs two cores";
  std::string config = kSmallModelConfig;
  for (const int i : {0, 1}) {
    config += formatted("[[device]]\nname = 'cpu:{}'\ncores = '{}'\n{}device = 'cpu:{}'\n", i,
                        cores[i], pool_for(kSmallModel), i);
  }
  const TestHome home(config);
  run(home.endpoint(), integer_job(5), waves(300, 500));
  for (const int i : {0, 1}) {
    ASSERT_TRUE(eventually([&] { return home.status().pools.at(i).state == "ready"; }));
    const int worker = home.status().pools.at(i).pids.at(0);
    for (const auto& thread :
         std::filesystem::directory_iterator(formatted("/proc/{}/task", worker))) {
      EXPECT_THAT(read_file(thread.path() / "status"),
                  HasSubstr(formatted("Cpus_allowed_list:\t{}\n", cores[i])));
    }
  }
}

struct SmallDevice : Sharing {
  TestHome home{kSmallModelConfig + "[[device]]\nmemory = '1100MiB'\n"};
};

TEST_F(SmallDevice, AnIdlePoolGivesWayToAnotherModel) {
  run(home.endpoint(), integer_job(5), {wave(30)});
  EXPECT_EQ(run(home.endpoint(), job_for(kOtherModel, 5), {wave(30)}).at(0).status, "ok");
  ASSERT_EQ(home.status().pools.size(), 1);
  EXPECT_EQ(home.status().pools[0].model, kOtherModel);
}

TEST_F(SmallDevice, ABusyPoolGivesWayInTimeAndThenComesBack) {
  const BackgroundJob bulk(home.endpoint(), integer_job(500), waves(5000, 1000));
  ASSERT_TRUE(eventually([&] { return bulk.answered() > 0; }));
  EXPECT_EQ(run(home.endpoint(), job_for(kOtherModel, 5), {wave(30)}).at(0).status, "ok");
  const int64_t before = bulk.answered();
  EXPECT_TRUE(eventually([&] { return bulk.answered() > before; }));
  EXPECT_EQ(home.status().pools.at(0).id, 2) << "each pool should have started once more at most";
}

}  // namespace
}  // namespace ainode::test
