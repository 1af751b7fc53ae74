// The command gives the corrected numbers that SQL does, and loses nothing on the way.

#include <filesystem>

#include "tests/support/database.h"
#include "tests/support/test_node.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

struct CommandNumbers : testing::Test {
  // Writes the rows of a query as a CSV file.
  std::string file_of(std::string_view query) const {
    std::string path = home.folder() / "in.csv";
    db.execute(formatted("COPY ({}) TO {}", query, sql_text(path)));
    return path;
  }

  // Runs a command whose words have single spaces between them. Its output is the table `out`.
  Outcome run_on(const std::string& path, std::string_view words) const {
    std::vector<std::string> arguments;
    for (const std::string_view word : split(words, ' ')) arguments.emplace_back(word);
    arguments.push_back(path);
    Outcome outcome = run_ainode(arguments);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    db.execute(
        formatted("CREATE OR REPLACE TABLE out AS FROM read_csv({}, header = true, delim = ',', "
                  "quote = '\"')",
                  sql_text(home.folder().write("out.csv", outcome.out))));
    return outcome;
  }

  TestHome home;
  Database db;
};

TEST_F(CommandNumbers, SummedEventsHaveZerosAndWholeBuckets) {
  SKIP_WITHOUT_MODEL("chronos-2");
  run_on(file_of("SELECT DATE '2025-01-01' + 5 * i::INT AS t, 4 AS y FROM range(30) r(i)"),
         "forecast --freq daily --duplicates sum --horizon 10");
  EXPECT_NEAR(db.number("SELECT avg(mean) FROM out"), 0.8, 0.1);
  run_on(file_of("SELECT TIMESTAMP '2025-01-01' + to_hours(i) AS t, 2 AS y FROM range(252) r(i)"),
         "forecast --freq daily --duplicates sum --horizon 2");
  EXPECT_THAT(db.rows("SELECT ts::DATE, forecast FROM out"),
              ElementsAre("2025-01-11 | 48.0", "2025-01-12 | 48.0"));
}

TEST_F(CommandNumbers, MeansAreSafeAndTrendsGoOn) {
  SKIP_WITHOUT_MODEL("chronos-2");
  SKIP_WITHOUT_MODEL(kSmallModel);
  const std::string spike = file_of("SELECT i AS t, if(i = 13, 20, 0) AS y FROM range(14) r(i)");
  run_on(spike, "forecast --horizon 28 --min-value 0");
  EXPECT_LT(db.number("SELECT sum(mean) FROM out"), 200);
  EXPECT_EQ(db.number("SELECT count(*) FROM out WHERE upper > 0 AND mean <= 0"), 0);
  run_on(spike, "forecast --horizon 28 --raw");
  EXPECT_GT(db.number("SELECT sum(mean) FROM out"), 1500);
  run_on(file_of("SELECT TIMESTAMP '2025-01-01' + to_minutes(5 * i) AS t, 60 + i / 288 AS y "
                 "FROM range(4032) r(i)"),
         "forecast --horizon 8640 --model chronos-bolt-tiny");
  EXPECT_THAT(
      db.rows("SELECT round(forecast), 104 BETWEEN lower AND upper FROM out WHERE step = 8640"),
      ElementsAre("104.0 | true"));
}

TEST_F(CommandNumbers, TheReportedFilesAreRight) {
  SKIP_WITHOUT_MODEL("chronos-2");
  SKIP_WITHOUT_SHARED("cases/42-negative-counts.csv");
  run_on(shared_file("cases/42-negative-counts.csv"), "forecast --horizon 28");
  EXPECT_GE(db.number("SELECT min(lower) FROM out"), 0);
  run_on(shared_file("cases/43-running-total.csv"), "forecast --horizon 14");
  EXPECT_GE(db.number("SELECT min(lower) FROM out"), 50'672);
  EXPECT_THAT(run_on(shared_file("cases/49-stray-date.csv"), "forecast --horizon 2").err,
              HasSubstr("the last value stands alone after 246 absent days"));
  const std::string categories = shared_file("cases/48-categories.csv");
  EXPECT_THAT(run_on(categories, "forecast --horizon 5 --future-covariate-cols promo").err,
              HasSubstr("'tv', 'Flyer'"));
  EXPECT_EQ(db.rows("SELECT forecast FROM out"),
            db.rows(formatted("SELECT forecast FROM ainode.forecast({}, time_col => 'ts', "
                              "value_col => 'y', horizon => 5, future_covariate_cols => ['promo'])",
                              sql_text(categories))));
}

TEST_F(CommandNumbers, PublishersLayoutsAreRight) {
  SKIP_WITHOUT_MODEL("chronos-2");
  SKIP_WITHOUT_SHARED("cases/55-less-than-one.csv");
  struct Case {
    std::string file;
    std::string first_time;
    // The first step of each series, or for one series its first steps.
    std::vector<double> values;
    int series = 1;
  };
  const std::vector<Case> cases = {{"55-less-than-one", "2025-03-02", {60}},
                                   {"56-dated-intervals", "2024-10-31 00:00:00", {60}},
                                   {"58-years-quarters-months", "2025-01-01", {70}},
                                   {"59-annual-table-below", "2025-01-01", {80, 70, 90, 100, 110}},
                                   {"60-year-and-week", "2024-04-22", {400}},
                                   {"62-days-across", "2024-04-01", {210, 770}, 2},
                                   {"63-months-across", "2024-05-01", {110, 130, 150, 140, 110}},
                                   {"64-annotated-header", "2025-06-01 09:06:40+00", {0.5, 21}, 2}};
  db.execute("SET TimeZone = 'UTC'");
  for (const Case& each : cases) {
    SCOPED_TRACE(each.file);
    run_on(shared_file("cases/" + each.file + ".csv"), "forecast --horizon 5 --model chronos-2");
    EXPECT_THAT(db.rows("SELECT min(ts), count(*) FROM out WHERE status = 'ok'"),
                ElementsAre(formatted("{} | {}", each.first_time, 5 * each.series)));
    const std::vector<std::string> values =
        db.rows("SELECT forecast FROM out ORDER BY step, forecast");
    for (size_t i = 0; i < each.values.size(); ++i)
      EXPECT_NEAR(std::stod(values.at(i)), each.values[i], 0.04 * each.values[i]);
  }
  EXPECT_THAT(run_on(shared_file("cases/41-midnight-east-of-utc.csv"), "forecast --horizon 3").err,
              HasSubstr("give their zone with --timezone"));
}

TEST_F(CommandNumbers, AFilesOffsetsShowItsZone) {
  const auto forecast_of = [&](std::string_view zone, std::string_view moment) {
    db.execute(formatted("SET TimeZone = '{}'", zone));
    const std::string path =
        file_of(formatted("SELECT {} AS t, i % 3 AS y FROM range(24) r(i)", moment));
    return run_ainode({"forecast", path, "--horizon", "4", "--model", "naive"}, {"TZ=UTC"}).out;
  };
  EXPECT_THAT(forecast_of("Asia/Kolkata", "TIMESTAMPTZ '2025-01-01' + to_days(i)"),
              HasSubstr("2025-01-25 00:00:00+05:30"));
  EXPECT_THAT(forecast_of("Europe/Paris", "TIMESTAMPTZ '2023-01-01' + to_months(i)"),
              AllOf(HasSubstr("2025-01-01 00:00:00+01"), HasSubstr("2025-04-01 00:00:00+02")));
}

TEST_F(CommandNumbers, EveryCategoryOfRealOrdersGetsTheSameDays) {
  SKIP_WITHOUT_MODEL(kSmallModel);
  SKIP_WITHOUT_SHARED("data/grocery_orders.csv.gz");
  run_on(shared_file("data/grocery_orders.csv.gz"),
         "forecast --freq daily --duplicates sum --horizon 28 --model chronos-bolt-tiny");
  EXPECT_THAT(db.rows("SELECT count(DISTINCT ts), count(forecast) / 145 FROM out"),
              ElementsAre("28 | 28.0"));
}

TEST_F(CommandNumbers, PooledScoresCountEverySeriesAtAnySize) {
  for (const char* unit : {"1", "1e200", "8e306"}) {
    SCOPED_TRACE(unit);
    // `a` is forecast exactly, and `b` as 5 where it is 0. A key may be named like a score.
    const std::string path = file_of(
        formatted("SELECT mape, i AS t, if(mape = 'a', 10, if(i < 6, 5, 0))::DOUBLE * {} AS y FROM "
                  "range(8) r(i), (VALUES ('a'), ('b'), ('c')) v(mape) WHERE mape <> 'c' OR i < 2",
                  unit));
    const Outcome outcome = run_on(path, "evaluate --horizon 2 --model naive --raw --id-cols mape");
    EXPECT_THAT(db.rows(formatted("SELECT round(wape, 9), round(wql, 9), round(rmse / {}, 2), "
                                  "round(mean_bias / {}, 9) FROM out LIMIT 1",
                                  unit, unit)),
                ElementsAre("0.5 | 0.5 | 3.54 | 2.5"));
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("the scores leave out 1 of 3 series"),
                                   HasSubstr("left out of mase and rmsse")));
  }
}

TEST_F(CommandNumbers, ARunWithNoForecastLeavesTheOutputAndAGoodOneItsRights) {
  namespace fs = std::filesystem;
  for (const char* name : {"old.csv", "old.parquet"}) {
    const std::string output = home.folder().write(name, "yesterday's");
    const fs::perms rights = fs::perms::owner_read | fs::perms::owner_write;
    fs::permissions(output, rights);
    const auto exit_code_for = [&](std::string_view rows) {
      return run_ainode({"forecast", home.folder().write("in.csv", rows), "--horizon", "1",
                         "--model", "naive", "--output", output})
          .exit_code;
    };
    EXPECT_EQ(exit_code_for("t,y\n1,1\n2,2\n"), 1);
    EXPECT_EQ(read_file(output), "yesterday's");
    EXPECT_EQ(exit_code_for("t,y\n1,1\n2,2\n3,4\n"), 0);
    EXPECT_EQ(db.number("SELECT forecast FROM " + sql_text(output)), 4);
    EXPECT_EQ(fs::status(output).permissions(), rights);
  }
}

// The node and the command both go by the machine's rules, if those are newer than the built-in
// ones.
TEST(CommandZones, AnUpdateOfTheMachinesRulesNeedsNoRestart) {
  const TestHome home;
  const TempFolder zones;
  const std::string path = home.folder().write(
      "in.csv", "t,y\n2026-10-29 00:00-07,1\n2026-10-30 00:00-07,2\n2026-10-31 00:00-07,1\n");
  const auto forecast = [&] {
    return run_ainode({"forecast", path, "--horizon", "3", "--model", "naive", "--timezone",
                       "America/Vancouver"},
                      {"TZDIR=" + zones / ""})
        .out;
  };
  const auto install = [&](std::string_view version) {
    zones.write("tzdata.zi", formatted("# version {}\nZ Etc/UTC 0 - UTC\nL Etc/UTC UTC\nZ "
                                       "America/Vancouver -7 - A 2026 N 2 2\n-6:30 - B\n",
                                       version));
  };
  install("1999a");
  EXPECT_THAT(forecast(), HasSubstr("\n2026-11-03 00:00:00-07,3,"));
  install("2999a");
  EXPECT_THAT(forecast(), AllOf(StartsWith("ts,"), HasSubstr("\n2026-11-03 00:00:00-06:30,3,")));
}

}  // namespace
}  // namespace ainode::test
