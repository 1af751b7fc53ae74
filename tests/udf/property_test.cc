// What must hold for any series, tried on seeded ones with gaps, jitter, resends and bad values.

#include <random>

#include "tests/support/database.h"
#include "tests/support/test_node.h"

namespace ainode::test {
namespace {

constexpr int kSeries = 24;

std::string random_series(int id, std::mt19937& random) {
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  constexpr std::array<int64_t, 4> kStepsSeconds = {60, 900, 86'400, 604'800};
  const int64_t step = kStepsSeconds.at(below(4));
  const int64_t length = below(6) == 0 ? 1 + below(4) : 20 + below(150);
  const int64_t jitter = below(3) == 0 ? step / 20 : 0;
  const int64_t start = (below(4000) - 2000) * 604'800;
  const double scale = std::pow(10.0, static_cast<double>(below(7) - 3));
  std::vector<std::string> rows;
  for (int64_t i = 0; i < length; ++i) {
    if (i > 0 && below(12) == 0) continue;
    const double wave = std::sin(static_cast<double>(i)) + static_cast<double>(below(1000)) / 500;
    std::string value = below(25) == 0 ? "NULL" : formatted("'{}'", scale * wave);
    if (below(1500) == 0) value = "'inf'";
    const int64_t time = start + i * step + below(2 * jitter + 1) - jitter;
    rows.push_back(formatted("({}, make_timestamp({}000000), {})",
                             id == 0 ? "NULL" : formatted("{}", id), time, value));
    if (below(20) == 0) rows.push_back(rows.back());
  }
  return join(rows);
}

struct Property : testing::TestWithParam<int> {
  void SetUp() override {
    SKIP_WITHOUT_MODEL(kSmallModel);
    std::mt19937 random(GetParam());
    db.execute("CREATE TABLE data (id INTEGER, t TIMESTAMP, y DOUBLE)");
    for (int id = 0; id < kSeries; ++id)
      db.execute("INSERT INTO data VALUES " + random_series(id, random));
    db.execute(
        "CREATE TABLE spread AS SELECT id, stddev_pop(y) AS sd FROM data WHERE isfinite(y) GROUP "
        "BY id");
  }

  static std::string call(std::string_view function, std::string_view source,
                          std::string_view arguments) {
    return formatted("FROM ainode.{}({}, time_col => 't', value_col => 'y', id_cols => ['id']{})",
                     function, sql_text(source), arguments);
  }
  static std::string forecast(std::string_view source) {
    return call("forecast", source, ", horizon => 5");
  }

  // The same rows, with numbers within 1e-4 of their series' deviation.
  void expect_same(const std::string& left, const std::string& right) const {
    db.execute(
        formatted("CREATE OR REPLACE TABLE l AS {}; CREATE OR REPLACE TABLE r AS {}", left, right));
    ASSERT_GT(db.number("SELECT count(forecast) FROM l"), 0);
    ASSERT_EQ(db.rows("SELECT id, ts, step, freq, status FROM l ORDER BY ALL"),
              db.rows("SELECT id, ts, step, freq, status FROM r ORDER BY ALL"));
    EXPECT_THAT(
        db.rows(R"(FROM l JOIN r ON (l.id, l.ts, l.step) IS NOT DISTINCT FROM (r.id, r.ts, r.step)
        JOIN spread ON l.id IS NOT DISTINCT FROM spread.id
        WHERE greatest(abs(l.forecast - r.forecast), abs(l.mean - r.mean), abs(l.lower - r.lower),
                       abs(l.upper - r.upper)) > 1e-4 * sd)"),
        testing::IsEmpty());
  }

  TestHome home{kSmallModelConfig};
  Database db;
};

TEST_P(Property, RowOrderChangesNothing) {
  // Rows that clash, so that `first` has to choose among equal times.
  db.execute("INSERT INTO data SELECT id, t, 2 * y FROM data WHERE id % 3 = 0");
  for (const std::string arguments : {", horizon => 5", ", horizon => 5, duplicates => 'first'"}) {
    expect_same(call("forecast", "data", arguments),
                call("forecast", "FROM data ORDER BY hash(t, y)", arguments));
  }
}

TEST_P(Property, ASeriesAloneEqualsItInABatch) {
  std::vector<std::string> alone;
  alone.reserve(kSeries);
  for (int id = 0; id < kSeries; ++id)
    alone.push_back(forecast(formatted("FROM data WHERE coalesce(id, 0) = {}", id)));
  expect_same(forecast("data"), join(alone, " UNION ALL "));
}

TEST_P(Property, EditingValuesAfterACutOffChangesNoEarlierForecast) {
  const std::string arguments = ", horizon => 4, windows => 3, fill => 'linear'";
  db.execute(formatted(R"(CREATE TABLE before AS {};
      CREATE TABLE cuts AS SELECT id, quantile_disc(DISTINCT cutoff, 0.5) AS cut FROM before GROUP BY id;
      CREATE TABLE edited AS SELECT data.id, t, if(t > cut + 0.5 * epoch(step) * INTERVAL 1 SECOND, 9000 - y, y) AS y
      FROM data JOIN cuts ON data.id IS NOT DISTINCT FROM cuts.id
      JOIN (SELECT id, min(freq::INTERVAL) AS step FROM before GROUP BY id) s ON data.id IS NOT DISTINCT FROM s.id;
      CREATE TABLE after AS {})",
                       call("backtest", "data", arguments), call("backtest", "edited", arguments)));
  const auto early = [](std::string_view table) {
    return formatted(
        "SELECT a.* FROM {} a JOIN cuts ON a.id IS NOT DISTINCT FROM cuts.id WHERE cutoff <= cut",
        table);
  };
  expect_same(early("before"), early("after"));
  EXPECT_GT(db.number("SELECT max(forecast) FROM after"),
            db.number("SELECT max(forecast) FROM before") + 1000);
}

TEST_P(Property, ShiftingAndScalingTheInputShiftsAndScalesTheRawForecast) {
  const std::string arguments = ", horizon => 5, raw => true";
  expect_same(call("forecast", "data", arguments),
              "SELECT * REPLACE ((forecast + 1e6) / 250 AS forecast, (mean + 1e6) / 250 AS mean, "
              "(lower + 1e6) / 250 AS lower, (upper + 1e6) / 250 AS upper) " +
                  call("forecast", "SELECT id, t, 250 * y - 1e6 AS y FROM data", arguments));
}

// A shift can change the corrections, since they ask how far the values are from 0.
TEST_P(Property, ScalingTheInputScalesTheForecast) {
  expect_same(forecast("data"),
              "SELECT * REPLACE (forecast / pi() AS forecast, mean / pi() AS mean, "
              "lower / pi() AS lower, upper / pi() AS upper) " +
                  forecast("SELECT id, t, pi() * y AS y FROM data"));
}

TEST_P(Property, EveryKeyGivesAllItsStepsOrOneRow) {
  const std::vector<std::string> keys = db.rows("SELECT DISTINCT id FROM data ORDER BY id");
  for (const std::string& result :
       {forecast("data"), call("backtest", "data", ", horizon => 5, windows => 2"),
        call("evaluate", "data", ", horizon => 5"),
        call("detect_anomalies", "data", ", last_n => 2"), call("inspect", "data", "")}) {
    EXPECT_EQ(db.rows(formatted("SELECT DISTINCT id {} ORDER BY id", result)), keys);
  }
  EXPECT_THAT(db.rows(formatted(R"(SELECT id {} GROUP BY id, status HAVING NOT if(status = 'ok',
      count(*) FILTER (lower <= forecast AND forecast <= upper AND isfinite(upper - lower)) = 5,
      count(*) = 1 AND count(message) = 1 AND count(forecast) = 0))",
                                forecast("data"))),
              testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Seeds, Property, testing::Values(1, 2, 3));

}  // namespace
}  // namespace ainode::test
