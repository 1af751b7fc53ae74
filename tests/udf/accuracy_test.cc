// Holds out the end of each series, forecasts it through SQL, and compares the scores with those
// measured with chronos-forecasting 3.0.0 and statsforecast 2.1.1.

#include "ainode/common/base/precision.h"
#include "ainode/common/os/cpu_isa.h"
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

// With `raw`, Bolt unrolls nine paths like its package, and otherwise three.
TEST(LongHorizonAccuracy, BoltLosesNothingByItsFewerPaths) {
  SKIP_WITHOUT_SHARED("data/ercot_zones.csv.gz");
  SKIP_WITHOUT_MODEL(kSmallModel);
  const TestHome home;
  const Database db;
  const auto wql_with = [&](std::string_view raw) {
    return db.number(formatted(
        "SELECT sum(sum_quantile_loss) / sum(sum_abs_actual) FROM ainode.evaluate({}, time_col => "
        "'ts', value_col => 'y', id_cols => ['id'], horizon => 168, windows => 3, context => 1024, "
        "model => '{}', raw => {})",
        sql_text(shared_file("data/ercot_zones.csv.gz")), kSmallModel, raw));
  };
  EXPECT_LT(wql_with("false"), 1.01 * wql_with("true"));
}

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
  const std::vector<Precision> precisions = precisions_of(cpu_isa());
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

struct DataSet {
  std::string name;
  int horizon;
  int season;
  // The numbers in the ids of the 30 series on which bench/classical compares ARIMA, since the peer
  // takes hours over a whole set.
  std::string arima_sample;
};

const DataSet kTourism{
    "tourism_monthly", 24, 12,
    "21, 38, 49, 51, 52, 72, 76, 112, 129, 133, 145, 156, 159, 170, 184, 198, 208, 216, 242, 245, "
    "249, 259, 262, 273, 287, 299, 309, 317, 351, 362"};
const DataSet kHourly{
    "m4_hourly", 48, 24,
    "21, 38, 49, 51, 72, 76, 112, 129, 133, 145, 156, 159, 184, 198, 208, 216, 245, 249, 259, 262, "
    "273, 299, 309, 317, 362, 374, 387, 389, 402, 410"};
const DataSet kWeekly{
    "m4_weekly", 13, 1,
    "21, 38, 49, 51, 52, 72, 76, 112, 129, 133, 145, 156, 159, 170, 182, 184, 198, 208, 216, 242, "
    "245, 249, 259, 262, 273, 287, 299, 309, 317, 351"};

struct ClassicalBenchmark {
  std::string model;
  DataSet data;
  // Of statsforecast's AutoETS, AutoTheta, MSTL or AutoARIMA, as bench/classical prints it.
  double peer_mase;
  // Of ainode; for ARIMA, the middle of their range. The coverage is that of the 80% interval.
  double mase;
  double wql;
  double coverage;
};

using ClassicalAccuracy = testing::TestWithParam<ClassicalBenchmark>;

// The peer's score alone would leave room to get much worse wherever ainode is well ahead. The
// recorded scores bind in both directions, so a method that improves has its new scores recorded.
TEST_P(ClassicalAccuracy, KeepsItsScoresAndIsCloseToStatsforecastOrBetter) {
  const auto& [model, data, peer_mase, mase, wql, coverage] = GetParam();
  const std::string file = formatted("data/{}.csv.gz", data.name);
  SKIP_WITHOUT_SHARED(file);
  const TestHome home;
  const Database db;
  db.execute(
      formatted("CREATE TABLE data AS FROM {} WHERE {}", sql_text(shared_file(file)),
                model == "arima" ? formatted("id[2:]::INT IN ({})", data.arima_sample) : "true"));
  db.execute(formatted(R"(
    CREATE TABLE scores AS FROM ainode.evaluate('data', time_col => 'ts', value_col => 'y', id_cols => ['id'],
      horizon => {}, model => '{}', options => '{{"season": {}}}'))",
                       data.horizon, model, data.season));
  EXPECT_EQ(db.number("SELECT count(mase) FROM scores"),
            db.number("SELECT count(DISTINCT id) FROM data"));
  // A change in the last bits of the input moves ARIMA's scores on its sample by up to 2%.
  const double share = model == "arima" ? 0.03 : 0.02;
  const double our_mase = db.number("SELECT avg(mase) FROM scores");
  EXPECT_LE(our_mase, (1 + share) * peer_mase);
  EXPECT_NEAR(our_mase, mase, share * mase);
  EXPECT_NEAR(db.number("SELECT sum(sum_quantile_loss) / sum(sum_abs_actual) FROM scores"), wql,
              share * wql);
  EXPECT_NEAR(db.number("SELECT avg(coverage) FROM scores"), coverage, 0.02);
}

const std::vector<ClassicalBenchmark> kClassicalBenchmarks = {
    {"ets", kTourism, 1.5310, 1.4599, 0.08486, 0.859},
    {"ets", kHourly, 1.6059, 0.9553, 0.03981, 0.836},
    {"ets", kWeekly, 2.5479, 2.5238, 0.05120, 0.869},
    {"theta", kTourism, 1.6558, 1.6751, 0.08957, 0.785},
    {"theta", kHourly, 2.4562, 2.4533, 0.03973, 0.790},
    {"theta", kWeekly, 2.6036, 2.5811, 0.04987, 0.855},
    {"stl", kTourism, 1.5566, 1.5329, 0.08699, 0.812},
    {"stl", kHourly, 1.2006, 1.1510, 0.03295, 0.807},
    {"stl", kWeekly, 2.5479, 2.5238, 0.05120, 0.869},
    {"arima", kTourism, 1.2821, 1.2807, 0.07294, 0.814},
    {"arima", kHourly, 0.9240, 0.8277, 0.05425, 0.833},
    {"arima", kWeekly, 2.6250, 2.6556, 0.04368, 0.941},
};

INSTANTIATE_TEST_SUITE_P(Classical, ClassicalAccuracy, testing::ValuesIn(kClassicalBenchmarks),
                         [](const auto& benchmark) {
                           return formatted("{}_{}", benchmark.param.model,
                                            benchmark.param.data.name);
                         });

struct SlowSellerScores {
  std::string model;
  double wql;
  double rmse_of_mean;
};

// Those of the last year, for the parts whose rows reach it.
SlowSellerScores scores_on_car_parts(const Database& db, const std::string& model) {
  const std::string call = formatted(
      "('FROM parts QUALIFY count(*) OVER (PARTITION BY id) = 51', time_col => 'ts', "
      "value_col => 'y', id_cols => ['id'], horizon => 12, model => '{}')",
      model);
  db.execute("CREATE OR REPLACE TABLE parts AS FROM " +
             sql_text(shared_file("data/car_parts.csv.gz")));
  return {
      model,
      db.number("SELECT sum(sum_quantile_loss) / sum(sum_abs_actual) FROM ainode.evaluate" + call),
      db.number("SELECT sqrt(avg(pow(mean - actual, 2))) FROM ainode.backtest" + call)};
}

// With statsforecast's means, and SciPy's negative binomial around them.
TEST(SlowSellerAccuracy, MatchesStatsforecast) {
  SKIP_WITHOUT_SHARED("data/car_parts.csv.gz");
  const TestHome home;
  const Database db;
  for (const SlowSellerScores& peer : std::vector<SlowSellerScores>{{"croston", 1.037, 1.229},
                                                                    {"tsb", 0.901, 1.134},
                                                                    {"adida", 0.892, 1.112},
                                                                    {"imapa", 0.885, 1.107}}) {
    const SlowSellerScores ours = scores_on_car_parts(db, peer.model);
    EXPECT_NEAR(ours.wql, peer.wql, 0.001) << peer.model;
    EXPECT_NEAR(ours.rmse_of_mean, peer.rmse_of_mean, 0.001) << peer.model;
  }
}

// Chronos-2 alone scores 0.959 on the car parts, and 0.1493 on the trips.
TEST(AutoAccuracy, BeatsChronos2OnSlowSellersAndShortSeries) {
  SKIP_WITHOUT_SHARED("data/car_parts.csv.gz");
  SKIP_WITHOUT_SHARED("data/tourism_quarterly.csv.gz");
  SKIP_WITHOUT_MODEL("chronos-2");
  SKIP_WITHOUT_MODEL("chronos-bolt-small");
  const TestHome home;
  const Database db;
  EXPECT_LE(scores_on_car_parts(db, "auto").wql, 0.89);
  EXPECT_NEAR(
      db.number(formatted(
          "SELECT sum(sum_quantile_loss) / sum(sum_abs_actual) FROM ainode.evaluate({}, "
          "time_col => 'ts', value_col => 'y', id_cols => ['id'], horizon => 8, model => 'auto')",
          sql_text(shared_file("data/tourism_quarterly.csv.gz")))),
      0.1408, 0.001);
}

// Without `calibrate`, these hold 68% and 83%.
TEST(CalibratedAccuracy, BandsHoldTheirLevelOnRealSeries) {
  SKIP_WITHOUT_SHARED("data/tourism_monthly.csv.gz");
  const TestHome home;
  const Database db;
  for (const double level : {0.8, 0.95}) {
    EXPECT_NEAR(
        db.number(formatted(
            "SELECT avg(coverage) FROM ainode.evaluate({}, time_col => 'ts', value_col => 'y', "
            "id_cols => ['id'], horizon => 12, windows => 10, model => 'seasonal-naive', "
            "level => {}, calibrate => true)",
            sql_text(shared_file("data/tourism_monthly.csv.gz")), level)),
        level, 0.03);
  }
}

}  // namespace
}  // namespace ainode::test
