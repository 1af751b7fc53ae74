// Holds out the end of each series, forecasts it through SQL, and compares the scores with those
// measured with chronos-forecasting 3.0.0 and statsforecast 2.1.1.

#include "ainode/common/base/precision.h"
#include "tests/support/database.h"
#include "tests/support/test_node.h"

namespace ainode::test {
namespace {

struct Benchmark {
  std::string data;
  std::string model;
  int horizon;
  int season;
  double mase;
  double wql;
};

using Accuracy = testing::TestWithParam<Benchmark>;

TEST_P(Accuracy, MatchesThePackageRawAndCorrected) {
  const auto& [data, model, horizon, season, mase, wql] = GetParam();
  const std::string file = formatted("data/{}.csv.gz", data);
  SKIP_WITHOUT_SHARED(file);
  SKIP_WITHOUT_MODEL(model);
  const TestHome home;
  const Database db;
  db.execute(formatted(R"(
    CREATE TABLE data AS SELECT *, row_number() OVER (PARTITION BY id ORDER BY ts DESC) <= {} AS held_out FROM {};
    CREATE TABLE scales AS SELECT id, avg(change) AS scale FROM (
      SELECT id, abs(y - lag(y, {}) OVER (PARTITION BY id ORDER BY ts)) AS change
      FROM data WHERE NOT held_out) GROUP BY id)",
                       horizon, quote(shared_file(file), '\''), season));

  for (const char* raw : {"true", "false"}) {
    SCOPED_TRACE(formatted("raw => {}", raw));
    db.execute(formatted(R"(
      CREATE OR REPLACE TABLE scored AS FROM ainode.forecast('FROM data WHERE NOT held_out',
        time_col => 'ts', value_col => 'y', id_cols => ['id'],
        quantiles => [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9], horizon => {}, model => '{}', raw => {}) JOIN data USING (id, ts))",
                         horizon, model, raw));
    EXPECT_EQ(db.number("SELECT count(*) FROM scored"),
              db.number("SELECT count(*) FROM data WHERE held_out"));
    const double our_mase =
        db.number("SELECT avg(abs(y - forecast) / scale) FROM scored JOIN scales USING (id)");
    const double our_wql = db.number(R"(
      SELECT 2 * sum(greatest(i / 10 * (y - quantiles[i]), (i / 10 - 1) * (y - quantiles[i]))) / sum(abs(y))
      FROM scored, range(1, 10) AS deciles(i))");
    EXPECT_NEAR(our_mase, mase, 0.005 * mase);
    EXPECT_NEAR(our_wql, wql, 0.005 * wql);
    std::cout << "raw " << raw << ": MASE " << our_mase << ", WQL " << our_wql << '\n';
  }
}

INSTANTIATE_TEST_SUITE_P(
    Chronos, Accuracy,
    testing::Values(Benchmark{"m4_hourly", kSmallModel, 48, 24, 0.9313, 0.02103},
                    Benchmark{"m4_weekly", kSmallModel, 13, 1, 2.2407, 0.04087},
                    Benchmark{"tourism_monthly", "chronos-2", 24, 12, 1.4226, 0.07252}),
    [](const auto& benchmark) { return benchmark.param.data; });

using LoweredAccuracy = testing::TestWithParam<Benchmark>;

// The mean MASE, the pooled WQL, the coverage, and what the weights take.
std::vector<double> scores_in(Precision precision, const Benchmark& benchmark) {
  const TestHome home(
      formatted("[[pool]]\nmodel = '{}'\nprecision = '{}'", benchmark.model, name_of(precision)));
  const Database db;
  db.execute(
      formatted("CREATE TABLE scores AS FROM ainode.evaluate({}, time_col => 'ts', value_col => "
                "'y', id_cols => ['id'], horizon => {}, model => '{}')",
                sql_text(shared_file(formatted("data/{}.csv.gz", benchmark.data))),
                benchmark.horizon, benchmark.model));
  return {db.number("SELECT avg(coalesce(mase, 1e9)) FROM scores"),
          db.number("SELECT sum(sum_quantile_loss) / sum(sum_abs_actual) FROM scores"),
          db.number("SELECT avg(coverage) FROM scores"),
          db.number(formatted("SELECT weight_bytes FROM ainode.pools() WHERE precision = '{}'",
                              name_of(precision)))};
}

// bench/run measures every model on every set.
TEST_P(LoweredAccuracy, StaysWithinItsBounds) {
  const Benchmark& benchmark = GetParam();
  SKIP_WITHOUT_SHARED(formatted("data/{}.csv.gz", benchmark.data));
  SKIP_WITHOUT_MODEL(benchmark.model);
  const std::vector<Precision> precisions = processor_precisions();
  if (precisions.size() == 1) SKIP_FOR_HARDWARE("the instructions for bfloat16 and int8");
  const std::vector<double> exact = scores_in(Precision::kFloat32, benchmark);
  for (const Precision precision : std::span(precisions).subspan(1)) {
    SCOPED_TRACE(name_of(precision));
    const std::vector<double> lowered = scores_in(precision, benchmark);
    const double bound = precision == Precision::kInt8 ? 0.01 : 0.003;
    EXPECT_NEAR(lowered[0], exact[0], bound * exact[0]);
    EXPECT_NEAR(lowered[1], exact[1], bound * exact[1]);
    EXPECT_NEAR(lowered[2], exact[2], 0.01);
    EXPECT_LT(lowered[3], 0.9 * exact[3]);
  }
}

INSTANTIATE_TEST_SUITE_P(Chronos, LoweredAccuracy,
                         testing::Values(Benchmark{"m4_hourly", kSmallModel, 48},
                                         Benchmark{"tourism_monthly", "chronos-2", 24}),
                         [](const auto& benchmark) { return benchmark.param.data; });

using ClassicalAccuracy = testing::TestWithParam<Benchmark>;

TEST_P(ClassicalAccuracy, IsWithinTwoPercentOfStatsforecastOrBetter) {
  const auto& [data, model, horizon, season, mase, wql] = GetParam();
  const std::string file = formatted("data/{}.csv.gz", data);
  SKIP_WITHOUT_SHARED(file);
  const TestHome home;
  EXPECT_LE(
      Database().number(formatted(
          "SELECT avg(coalesce(mase, 1e9)) FROM ainode.evaluate({}, time_col => 'ts', value_col => "
          "'y', id_cols => ['id'], horizon => {}, model => '{}', options => '{{\"season\": {}}}')",
          sql_text(shared_file(file)), horizon, model, season)),
      1.02 * mase);
}

// The peer's ARIMA takes hours over whole sets; bench/classical compares a sample.
INSTANTIATE_TEST_SUITE_P(Classical, ClassicalAccuracy,
                         testing::Values(Benchmark{"tourism_monthly", "ets", 24, 12, 1.5310},
                                         Benchmark{"m4_hourly", "ets", 48, 24, 1.6059},
                                         Benchmark{"m4_weekly", "ets", 13, 1, 2.5479},
                                         Benchmark{"tourism_monthly", "theta", 24, 12, 1.6558},
                                         Benchmark{"m4_hourly", "theta", 48, 24, 2.4562},
                                         Benchmark{"m4_weekly", "theta", 13, 1, 2.6036},
                                         Benchmark{"tourism_monthly", "stl", 24, 12, 1.5566},
                                         Benchmark{"m4_hourly", "stl", 48, 24, 1.2006}),
                         [](const auto& benchmark) {
                           return formatted("{}_{}", benchmark.param.model, benchmark.param.data);
                         });

}  // namespace
}  // namespace ainode::test
