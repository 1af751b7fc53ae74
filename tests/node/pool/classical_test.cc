// The pool that the classical methods share, with real workers.

#include <csignal>
#include <filesystem>

#include "ainode/common/os/machine.h"
#include "tests/support/forecasts.h"

namespace ainode::test {
namespace {

using testing::HasSubstr;

const std::vector<std::string> kMethods = {"ets", "theta", "arima", "stl"};

api::JobOptions seasonal_job(const std::string& method) {
  return job_for(method, 12, R"({"season": 12})");
}

TEST(ClassicalPool, AllMethodsShareOneWorkerThatHasNoLibtorch) {
  const TestHome home;
  std::set<std::string> forecasts;
  std::set<int> workers;
  for (const std::string& method : kMethods) {
    const api::SeriesResult result = run(home.endpoint(), seasonal_job(method), {wave(100)}).at(0);
    EXPECT_EQ(result.status, "ok");
    forecasts.insert(result.mean);
    workers.insert(home.status().pools.at(0).pids.at(0));
  }
  EXPECT_EQ(forecasts.size(), kMethods.size()) << "each method should give its own forecast";
  ASSERT_EQ(home.status().pools.size(), 1);
  EXPECT_EQ(home.status().pools[0].model, "ets,theta,arima,stl");
  ASSERT_EQ(workers.size(), 1);
  EXPECT_THAT(read_file(formatted("/proc/{}/maps", *workers.begin())),
              AllOf(HasSubstr("ainode-worker-classical"), Not(HasSubstr("libtorch"))));
  const std::filesystem::directory_iterator threads(formatted("/proc/{}/task", *workers.begin()));
  EXPECT_GE(std::distance(threads, {}), useful_threads(allowed_cores()));
}

TEST(ClassicalPool, MixedMethodsAndAKilledWorkerChangeNoAnswer) {
  const TestHome home;
  const std::vector<api::Series> series = waves(200, 120);
  const Results expected = run(home.endpoint(), seasonal_job("ets"), series);
  const BackgroundJob other(home.endpoint(), job_for("stl", 5), waves(20'000, 100));
  ASSERT_TRUE(eventually([&] { return other.answered() > 0; }));
  const auto kill_worker = [&] { kill(home.status().pools.at(0).pids.at(0), SIGKILL); };
  expect_same_numbers(run(home.endpoint(), seasonal_job("ets"), series, kill_worker), expected);
  EXPECT_TRUE(eventually([&] { return home.status().pools.at(0).restarts == 1; }));
}

TEST(ClassicalPool, ItStaysUntilTheLastLoadedMethodIsUnloaded) {
  const TestHome home("[[pool]]\nmodel = 'ets'\n");
  EXPECT_THAT(run_ainode({"model", "load", "theta"}).out, HasSubstr("is ready"));
  ASSERT_EQ(home.status().pools.size(), 1);
  EXPECT_THAT(run_ainode({"model", "show", "arima"}).out, HasSubstr("loaded"));
  EXPECT_EQ(run_ainode({"model", "unload", "ets"}).out,
            "Pool 0 stays, for another classical method that is loaded.\n");
  EXPECT_THAT(run_ainode({"model", "load", "ets,theta,arima,stl"}).err, HasSubstr("name just one"));
  EXPECT_EQ(home.status().pools.at(0).state, "ready");
  EXPECT_EQ(run_ainode({"model", "unload", "theta"}).out, "Unloaded theta: 1 pool.\n");
  EXPECT_THAT(home.status().pools, testing::IsEmpty());
}

TEST(ClassicalPool, EachSectionOfTheConfigIsAPoolThatServesEveryMethod) {
  const TestHome home(
      "[[pool]]\nmodel = 'ets'\nmemory = '400MiB'\n[[pool]]\nmodel = 'theta'\nmemory = '500MiB'\n");
  EXPECT_EQ(run(home.endpoint(), seasonal_job("stl"), {wave(50)}).at(0).status, "ok");
  EXPECT_EQ(home.status().pools.size(), 2);
  run_ainode({"model", "unload", "ets"});
  EXPECT_EQ(home.status().pools.size(), 1);
  run_ainode({"model", "load", "ets"});
  EXPECT_EQ(home.status().pools.at(0).budget_bytes, 500 * kMiB);
  EXPECT_EQ(home.status().pools.at(1).budget_bytes, 400 * kMiB);
}

TEST(ClassicalBudget, TheDefaultHoldsForTheLongestSeries) {
  const TestHome home;
  for (const std::string& method : kMethods) {
    const std::vector series(method == "theta" ? 100 : 2, wave(16'384));
    for (const api::SeriesResult& result :
         run(home.endpoint(), job_for(method, 1000, R"({"season": 400})"), series)) {
      EXPECT_EQ(result.status, "ok") << result.message;
    }
  }
  const api::PoolStatus pool = home.status().pools.at(0);
  EXPECT_EQ(pool.restarts, 0);
  EXPECT_LE(peak_resident_bytes(pool.pids.at(0)), pool.budget_bytes);
}

}  // namespace
}  // namespace ainode::test
