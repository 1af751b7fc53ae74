// A CPU in two parts of one core each, with real workers.

#include "ainode/common/os/machine.h"
#include "ainode/common/os/topology.h"
#include "tests/support/forecasts.h"

namespace ainode::test {
namespace {

using testing::HasSubstr;

struct Parts : testing::TestWithParam<std::string> {};

TEST_P(Parts, ABulkJobSpreadsAndItsForecastsStayTheSame) {
  SKIP_WITHOUT_MODEL(kSmallModel);
  const std::vector<PhysicalCore> cores =
      Topology::read(allowed_cores()).physical_cores(allowed_cores());
  if (useful_threads(allowed_cores()) < 2) GTEST_SKIP() << "needs two cores";
  const TestHome home(formatted("[[device]]\ncores = '{},{}'\nparts = 2\n",
                                cores[0].hyperthreads[0], cores[1].hyperthreads[0]));
  const api::JobOptions options = job_for(GetParam(), 12, R"({"season": 12})");
  const std::vector<api::Series> series = waves(40, 500);
  Results expected;
  for (const api::Series& each : series)
    expected.push_back(run(home.endpoint(), options, {each}).at(0));
  ASSERT_EQ(home.status().pools.size(), 1);

  std::optional<BackgroundJob> bulk;
  bulk.emplace(home.endpoint(), job_for(GetParam(), 500, R"({"season": 12})"), waves(5000, 500));
  ASSERT_TRUE(eventually([&] {
    const std::vector<api::PoolStatus> pools = home.status().pools;
    return pools.size() == 2 && pools[0].running > 0 && pools[1].running > 0;
  }));
  expect_same_numbers(run(home.endpoint(), options, series), expected);
  bulk.reset();

  const api::NodeStatus status = home.status();
  for (const int part : {0, 1}) {
    EXPECT_EQ(status.pools.at(part).device, formatted("cpu/{}", part));
    const std::string process = formatted("/proc/{}/", status.pools[part].pids.at(0));
    EXPECT_THAT(read_file(process + "status"),
                HasSubstr(formatted("Cpus_allowed_list:\t{}\n", cores[part].hyperthreads[0])));
    EXPECT_THAT(read_file(process + "environ"), HasSubstr(formatted("{}=1", kThreadShareVariable)));
  }
  EXPECT_EQ(run_ainode({"model", "load", GetParam(), "--device", "cpu"}).exit_code, 0);
  EXPECT_EQ(run_ainode({"model", "unload", GetParam()}).exit_code, 0);
  EXPECT_THAT(home.status().pools, testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(OfEachKind, Parts, testing::Values(kSmallModel, "ets"));

}  // namespace
}  // namespace ainode::test
