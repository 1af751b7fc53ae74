// Totals over a lead time and over a hierarchy, on public data.

#include "ainode/forecasting/reconcile/reconcile.h"
#include "tests/support/database.h"
#include "tests/support/test_node.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::Ge;
using testing::Le;

// The file has 72 quarters of fitted values for each series, and then 8 of forecasts.
TEST(ReconciledTourism, EachMethodGivesWhatHierarchicalforecastDoes) {
  SKIP_WITHOUT_SHARED("data/tourism_reconciled.csv.gz");
  constexpr size_t kPast = 72;
  const TestHome home;
  const Database db;
  db.execute(formatted(R"(
    CREATE TABLE given AS FROM {}; CREATE TABLE trips AS FROM {};
    CREATE TABLE series AS SELECT *, row_number() OVER (ORDER BY region IS NULL OR purpose IS NULL, state, region, purpose) - 1 AS number
      FROM (SELECT DISTINCT state, region, purpose FROM given);
    CREATE TABLE under AS SELECT a.number AS total, b.* FROM series a JOIN series b ON b.number < 304
      AND coalesce(a.state = b.state, true) AND coalesce(a.region = b.region, true) AND coalesce(a.purpose = b.purpose, true);
    CREATE TABLE points AS SELECT number, g.*, y - base AS error FROM given g
      JOIN series s ON (g.state, g.region, g.purpose) IS NOT DISTINCT FROM (s.state, s.region, s.purpose)
      JOIN (SELECT total, ts, sum(y) AS y FROM under JOIN trips USING (state, region, purpose) GROUP BY ALL) t
        ON total = number AND t.ts = g.ts)",
                       sql_text(shared_file("data/tourism_reconciled.csv.gz")),
                       sql_text(shared_file("data/tourism_quarterly.csv.gz"))));
  const auto column = [&](const std::string& query) {
    std::vector<double> numbers;
    for (const std::string& row : db.rows(query)) numbers.push_back(std::stod(row));
    return numbers;
  };
  Hierarchy hierarchy{304, std::vector<std::vector<int32_t>>(121)};
  for (const auto& row : db.table("SELECT total - 304, number FROM under WHERE total >= 304"))
    hierarchy.totals.at(std::stoi(row[0])).push_back(std::stoi(row[1]));
  const ErrorCorrelation correlation(
      column("SELECT error FROM points WHERE ols IS NULL ORDER BY number, ts"), kPast);
  EXPECT_NEAR(correlation.shrinkage(), 0.7213, 1e-4);

  const std::array methods = {"bottom_up", "ols", "wls_struct", "wls_var", "mint_shrink"};
  for (size_t i = 0; i < methods.size(); ++i) {
    const auto method = static_cast<Reconciliation>(i);
    const std::vector<double> deviations = column(formatted(
        "SELECT {} FROM points WHERE ols IS NULL GROUP BY number ORDER BY number",
        method == Reconciliation::kMintShrink ? "stddev(error)" : "sqrt(avg(error * error))"));
    for (const std::string& time :
         db.rows("SELECT DISTINCT ts FROM points WHERE ols IS NOT NULL")) {
      const auto at_step = [&](std::string_view name) {
        return column(
            formatted("SELECT {} FROM points WHERE ts = '{}' ORDER BY number", name, time));
      };
      EXPECT_THAT(reconcile(hierarchy, {at_step("base"), deviations, std::vector<Bounds>(304)},
                            method, &correlation),
                  testing::Pointwise(testing::DoubleNear(0.001), at_step(methods[i])))
          << methods[i] << " at " << time;
    }
  }
}

TEST(HierarchyAccuracy, TheDefaultLowersMaseOverAllLevelsByTwoPercent) {
  SKIP_WITHOUT_SHARED("data/tourism_quarterly.csv.gz");
  SKIP_WITHOUT_MODEL("chronos-2");
  const TestHome home;
  const Database db;
  const auto mase_with = [&](std::string_view method) {
    return db.number(formatted(R"(
      SELECT avg(mase) FROM ainode.evaluate({}, time_col => 'ts', value_col => 'y', horizon => 8, model => 'chronos-2',
        id_cols => ['state', 'region', 'purpose'], reconcile => {},
        grouping_sets => ['', 'state', 'purpose', 'state, purpose', 'state, region']) HAVING count(mase) = 425)",
                               sql_text(shared_file("data/tourism_quarterly.csv.gz")), method));
  };
  EXPECT_LT(mase_with("NULL"), 0.98 * mase_with("'none'"));
}

struct TotalsCase {
  std::string data;
  std::string condition;
  std::string arguments;
  // Of whether an actual total is where it should be, and how often it has to be.
  std::string holds;
  double least;
  double most;
};

using TotalsAccuracy = testing::TestWithParam<TotalsCase>;

TEST_P(TotalsAccuracy, IsNearItsLevelOverTheWholeHorizon) {
  const auto& [data, condition, arguments, holds, least, most] = GetParam();
  const std::string file = formatted("data/{}.csv.gz", data);
  SKIP_WITHOUT_SHARED(file);
  SKIP_WITHOUT_MODEL("chronos-2");
  const TestHome home;
  const Database db;
  db.execute(formatted("CREATE VIEW input AS FROM {} {}", sql_text(shared_file(file)), condition));
  EXPECT_THAT(db.number(formatted(R"(
    SELECT avg(({})::INT) FROM (FROM ainode.backtest('input', time_col => 'ts', value_col => 'y', id_cols => ['id'],
      model => 'chronos-2', cumulative => true, quantiles => [0.95], {}) QUALIFY step = max(step) OVER ()))",
                                  holds, arguments)),
              AllOf(Ge(least), Le(most)));
}

INSTANTIATE_TEST_SUITE_P(
    Planning, TotalsAccuracy,
    testing::Values(
        TotalsCase{"ercot_zones", "", "horizon => 24, windows => 24, stride => 360, context => 512",
                   "actual BETWEEN lower AND upper", 0.75, 0.85},
        TotalsCase{"tourism_quarterly", "", "horizon => 8, windows => 2",
                   "actual BETWEEN lower AND upper", 0.75, 0.85},
        TotalsCase{"car_parts", "QUALIFY count(*) OVER (PARTITION BY id) = 51 AND id % 3 = 0",
                   "horizon => 12", "actual <= quantiles[1]", 0.92, 0.98},
        TotalsCase{"grocery_orders", "", "horizon => 28, freq => '1 day', duplicates => 'sum'",
                   "actual <= quantiles[1]", 0.92, 0.98}),
    [](const auto& each) { return each.param.data; });

}  // namespace
}  // namespace ainode::test
