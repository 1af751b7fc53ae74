// What a scenario file cannot say: files on disk, threads and signals.

#include <csignal>
#include <future>

#include "ainode/common/base/units.h"
#include "tests/support/database.h"
#include "tests/support/test_node.h"

namespace ainode::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string count_query(int series, int horizon, std::string_view more_arguments = "") {
  return formatted(
      "SELECT count(*) FROM ainode.forecast('SELECT id, t, sin(t + id) AS y FROM range({}) a(id), "
      "range(200) b(t)', time_col => 't', value_col => 'y', id_cols => ['id'], horizon => {}{}) "
      "WHERE status = 'ok'",
      series, horizon, more_arguments);
}

// Many minutes of work.
const std::string kEndlessQuery = count_query(2000, 5000);

struct DuckDbTest : testing::Test {
  void SetUp() override { SKIP_WITHOUT_MODEL(kSmallModel); }

  bool has_work() const {
    const api::NodeStatus status = home.status();
    return !status.pools.empty() && status.pools[0].running > 0;
  }
  void expect_work_is_dropped() const {
    EXPECT_TRUE(eventually([&] { return home.status().jobs == 0 && !has_work(); }, 10));
    EXPECT_EQ(home.status().pools.at(0).waiting, 0);
  }

  TestHome home{kSmallModelConfig};
};

TEST_F(DuckDbTest, AReadOnlyDatabaseWorksAndIsLeftAsItWas) {
  const std::string path = home.folder() / "shop.duckdb";
  Database(path).execute("CREATE TABLE sales AS FROM 'examples/sales.csv'");
  const std::string before = read_file(path, 64 * kMiB);
  EXPECT_EQ(Database(path, /*read_only=*/true)
                .number("SELECT count(*) FROM ainode.forecast('sales', time_col => 'day', "
                        "value_col => 'units', id_cols => ['store'], horizon => 2)"),
            6);
  EXPECT_TRUE(read_file(path, 64 * kMiB) == before);
}

TEST_F(DuckDbTest, MoreSeriesThanAVectorAreEachAnsweredOnce) {
  EXPECT_EQ(Database().number(count_query(6000, 2, ", context => 16")), 12'000);
}

TEST_F(DuckDbTest, CtrlCEndsTheShellAndTheNodeDropsTheWork) {
  RunningCommand shell({"sql", "-c", kEndlessQuery});
  ASSERT_TRUE(eventually([&] { return has_work(); }));
  kill(shell.pid(), SIGINT);
  EXPECT_TRUE(eventually([&] { return !is_alive(shell.pid()); }, 10));
  expect_work_is_dropped();
}

TEST_F(DuckDbTest, CtrlCEndsALongBacktestOfOneSeries) {
  RunningCommand shell(
      {"sql", "-c",
       "FROM ainode.evaluate('SELECT t, sin(t) AS y FROM range(200000) r(t)', time_col => 't', "
       "value_col => 'y', horizon => 1, windows => 50000)"});
  ASSERT_TRUE(eventually([&] { return has_work(); }));
  kill(shell.pid(), SIGINT);
  EXPECT_TRUE(eventually([&] { return !is_alive(shell.pid()); }, 10));
  expect_work_is_dropped();
}

TEST_F(DuckDbTest, AnInterruptWorksOnAStalledNodeAndTheNextQueryRuns) {
  const Database db;
  auto query =
      std::async(std::launch::async, [&] { return error_of([&] { db.rows(kEndlessQuery); }); });
  EXPECT_TRUE(eventually([&] { return has_work(); }));
  const int node = home.status().pid;
  kill(node, SIGSTOP);
  db.interrupt();
  EXPECT_EQ(query.wait_for(std::chrono::seconds(10)), std::future_status::ready);
  EXPECT_THAT(error_of([&] { db.rows(count_query(1, 1, ", timeout => 0.2")); }),
              HasSubstr("passed its timeout"));
  kill(node, SIGCONT);

  EXPECT_THAT(query.get(), HasSubstr("Interrupted"));
  expect_work_is_dropped();
  EXPECT_THAT(db.rows(count_query(3, 2)), ElementsAre("6"));
}

}  // namespace
}  // namespace ainode::test
