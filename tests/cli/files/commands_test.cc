// `ainode forecast`, `ainode evaluate` and `ainode anomalies`, as a user runs them.

#include "tests/support/database.h"
#include "tests/support/random_model.h"
#include "tests/support/test_node.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

const char* const kSales = "examples/sales.csv";
const char* const kMetrics = "examples/metrics.csv";

struct FileCommand : testing::Test {
  static Outcome forecast(const std::string& path, std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {"forecast", path, "--horizon", "2"});
    return run_ainode(flags);
  }

  TestHome home{"[node]\ndefault_model = 'seasonal-naive'\n"};
};

TEST_F(FileCommand, APipeGetsWhatSqlGives) {
  const Outcome outcome =
      forecast(kSales, {"--value-col", "units", "--quantiles", "0.3,0.6", "--level", "0.5"});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.err, "ainode: guessed --time-col day --id-cols store\n");
  const Database db;
  EXPECT_EQ(
      db.rows(
          formatted("FROM read_csv({})", sql_text(home.folder().write("out.csv", outcome.out)))),
      db.rows("FROM ainode.forecast('examples/sales.csv', time_col => 'day', value_col => 'units', "
              "id_cols => ['store'], horizon => 2, quantiles => [0.3, 0.6], level => 0.5)"));
}

TEST_F(FileCommand, ForecastsSeveralColumnsWithAnAverageOfModels) {
  const std::string path =
      home.folder().write("wide.csv", "t,A,b\n1,1,10\n2,3,30\n3,2,20\n4,5,\n4,,40\n");
  const Outcome outcome =
      forecast(path, {"--value-cols", "a,B", "--duplicates", "last", "--model",
                      "naive,seasonal-naive", "--plot", home.folder() / "a.svg"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_THAT(
      Database().rows(formatted("SELECT target, forecast, model FROM read_csv({}) WHERE step = 1",
                                sql_text(home.folder().write("out.csv", outcome.out)))),
      ElementsAre("A | 5.0 | naive@1,seasonal-naive@1", "b | 40.0 | naive@1,seasonal-naive@1"));
  EXPECT_THAT(read_file(home.folder() / "a.svg"),
              AllOf(HasSubstr("target = A"), HasSubstr("target = b")));
}

TEST_F(FileCommand, EvaluateComparesAModelWithAnAverage) {
  const Outcome outcome =
      run_ainode({"evaluate", kSales, "--value-cols", "units,promo", "--horizon", "7", "--model",
                  "naive,naive+seasonal-naive", "--as-of", "2025-07-06"});
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("\nnaive,6,"), HasSubstr("\nnaive+seasonal-naive,6,"),
                                 HasSubstr("\nseasonal-naive,6,")))
      << outcome.err;
}

TEST_F(FileCommand, AnAverageIsNamedAsEvaluatePrintsItAndListedWhole) {
  const Outcome outcome = forecast(kSales, {"--value-col", "units", "--model", "naive+theta"});
  EXPECT_THAT(outcome.out, HasSubstr("naive@1,theta@2")) << outcome.err;
  EXPECT_THAT(run_ainode({"job", "list"}).out, HasSubstr(" naive,theta "));
}

TEST_F(FileCommand, AModelThatCannotServeTheCallIsRefusedBeforeItIsDownloaded) {
  const auto error_with = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {"forecast", kSales, "--horizon", "1", "--value-col", "units"});
    return run_ainode(words, {"HF_HUB_OFFLINE=1", "HF_HUB_CACHE=" + home.folder() / "hub"}).err;
  };
  EXPECT_THAT(error_with({"--model", "ets,timer"}), HasSubstr("'timer' gives none"));
  EXPECT_THAT(error_with({"--model", "ets,sundial", "--options", R"({"num_samples": 1})"}),
              HasSubstr("gives none from one sample"));
  EXPECT_THAT(error_with({"--model", "timesfm-2.5", "--past-covariate-cols", "promo"}),
              HasSubstr("takes no covariates"));
}

TEST_F(FileCommand, InAComparisonANoteNamesItsModel) {
  const std::string path = home.folder().write("a.csv", "t,y\n1,1\n2,3\n3,2\n4,5\n5,4\n");
  const Outcome outcome = run_ainode({"evaluate", path, "--horizon", "1", "--model",
                                      "naive,naive+theta", "--options", R"({"season": 3})"});
  EXPECT_THAT(outcome.err, HasSubstr("with naive+theta, the series has a note"));
}

TEST_F(FileCommand, AWideFileLeadsToValueCols) {
  const std::string path = home.folder().write("a.csv", "t,a,b\n1,1,2\n2,3,4\n3,2,3\n");
  EXPECT_THAT(forecast(path).err, HasSubstr("list several in --value-cols"));
  EXPECT_THAT(forecast(path, {"--value-col", "a,b"}).err,
              HasSubstr("list several in --value-cols"));
}

TEST_F(FileCommand, EvaluateGivesGroupsAndCovariatesToTheModelsThatTakeThem) {
  const TempFolder folder;
  const LocalModel model = write_random_model(small_config("chronos2"), folder);
  ASSERT_EQ(run_ainode({"model", "add", "joint", model.folder}).exit_code, 0);
  const Outcome outcome = run_ainode({"evaluate", kSales, "--value-col", "units", "--horizon", "7",
                                      "--model", "joint,theta", "--id-cols", "store",
                                      "--group-cols", "store", "--future-covariate-cols", "promo"});
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("\njoint,3,"), HasSubstr("\ntheta,3,"))) << outcome.err;
}

TEST_F(FileCommand, ARowWithABadTimeIsRefusedWhicheverTargetHasItsValue) {
  const std::string path = home.folder().write(
      "a.csv", "day,a,b\n2020-01-01,1,2\n2020-01-02,3,4\n,,800\n2020-01-03,2,3\n2020-01-04,2,5\n");
  for (const char* targets : {"a,b", "b,a"}) {
    const Outcome outcome = forecast(path, {"--value-cols", targets});
    EXPECT_NE(outcome.exit_code, 0);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("800"), HasSubstr("no time")));
  }
}

TEST_F(FileCommand, AListCanNameAColumnThatHasAComma) {
  const std::string path =
      home.folder().write("a.csv", "t,\"Sales, net\",b\n1,1,2\n2,3,4\n3,2,3\n");
  const Outcome outcome = forecast(path, {"--value-cols", "b,Sales, net"});
  EXPECT_THAT(outcome.out, HasSubstr("\"Sales, net\"")) << outcome.err;
}

TEST_F(FileCommand, AThousandTargetsAreAveragedScoredAndDrawn) {
  std::vector<std::string> names(1000);
  for (int column = 0; column < 1000; ++column) names[column] = formatted("x{}", column);
  std::string text = formatted("t,{}\n", join(names, ","));
  for (int row = 0; row < 60; ++row) {
    text += std::to_string(row);
    for (int column = 0; column < 1000; ++column)
      text += formatted(",{}", (row * row + column) % 17);
    text += "\n";
  }
  const std::string path = home.folder().write("wide.csv", text);
  const auto run_with = [&](std::vector<std::string> words) {
    words.insert(words.end(),
                 {path, "--time-col", "t", "--value-cols", join(names, ","), "--horizon", "30"});
    return run_ainode(words);
  };
  const Outcome drawn =
      run_with({"forecast", "--model", "theta,stl", "--plot", home.folder() / "a.svg"});
  EXPECT_EQ(std::ranges::count(drawn.out, '\n'), 1 + 30 * 1000) << drawn.err;
  EXPECT_THAT(read_file(home.folder() / "a.svg"), HasSubstr("stroke-dasharray='2 3'"))
      << "a dashed line should lead from the history to the forecast";
  const Outcome scored = run_with({"evaluate", "--windows", "14", "--stride", "1"});
  EXPECT_THAT(scored.out, HasSubstr("\nseasonal-naive,1000,420000,")) << scored.err;
}

TEST_F(FileCommand, ReadsParquetGzipAndStandardInput) {
  const std::string expected = forecast(kSales, {"--value-col", "units"}).out;
  for (const std::string& path : {home.folder() / "a.parquet", home.folder() / "a.csv.gz"}) {
    Database().execute(formatted("COPY (FROM 'examples/sales.csv') TO {}", sql_text(path)));
    EXPECT_EQ(forecast(path, {"--value-col", "units"}).out, expected);
    EXPECT_EQ(RunningCommand({"forecast", "-", "--horizon", "2", "--value-col", "units"}, {}, path)
                  .wait()
                  .out,
              expected);
  }
}

TEST_F(FileCommand, AThousandUnusedColumnsChangeNoResult) {
  std::string narrow = "day,town,y\n";
  std::string wide;
  for (int column = 0; column < 1000; ++column) wide += formatted("x{},", column);
  wide += narrow;
  for (int row = 0; row < 60; ++row) {
    for (int column = 0; column < 1000; ++column) {
      const int number = (row / 3 + column) % 7;
      wide += formatted("{}{},", column % 3 == 0 ? "word" : "", number);
    }
    const std::string cells = formatted("2025-01-{:02},{},{}\n", 1 + row / 3, "abc"[row % 3], row);
    narrow += cells;
    wide += cells;
  }
  const std::string csv = home.folder().write("wide.csv", wide);
  const std::string parquet = home.folder() / "wide.parquet";
  Database().execute(formatted("COPY (FROM {}) TO {}", sql_text(csv), sql_text(parquet)));
  const Outcome expected = forecast(home.folder().write("narrow.csv", narrow));
  EXPECT_THAT(expected.out, HasSubstr("\nc,2025-01-22,2,"));
  for (const std::string& path : {csv, parquet}) {
    const Outcome outcome = forecast(path);
    EXPECT_EQ(outcome.out, expected.out);
    EXPECT_THAT(outcome.err, HasSubstr("guessed --time-col day --value-col y --id-cols town\n"));
  }
  EXPECT_THAT(forecast(csv, {"--value-col", "x1000"}).err,
              AllOf(HasSubstr("the nearest is 'x100'"), Not(HasSubstr("x999"))));
}

TEST_F(FileCommand, UsersTextStaysText) {
  const std::string key = "=cmd('/c')<script>&\033[2J";
  const std::string path = home.folder().write(
      "it's.csv", formatted("\"a\"\"); DROP TABLE rows; --\",ts,model\n{},1,-1\n{},2,-2\n{},3,-3\n",
                            key, key, key));
  const std::vector<std::string> flags = {"--id-cols", "a\"); DROP TABLE rows; --", "--plot",
                                          home.folder() / "p.svg"};
  EXPECT_THAT(forecast(path, flags).out, HasSubstr("\n'" + key + ",4,1,-3.0,"));
  EXPECT_THAT(
      read_file(home.folder() / "p.svg"),
      AllOf(HasSubstr("&#60;script&#62;&#38;"), Not(HasSubstr("<script")), Not(HasSubstr("\033"))));
  EXPECT_THAT(forecast(path, {flags[0], flags[1], "--no-formula-guard"}).out,
              HasSubstr("\n" + key + ",4,"));
}

TEST_F(FileCommand, AChartTakesAnyKeyAndAnyNumber) {
  std::string rows = "id,t,y\n";
  const std::vector<std::vector<std::string>> series = {
      {"a\xef\xbf\xbe\xef\xbf\xbf", "1", "2", "4"},
      {"denormal", "5e-324", "1e-323", "5e-324"},
      {"constant", "1e-320", "1e-320", "1e-320"},
      {"huge", "1.7e308", "1.7e308", "1.7e308"}};
  for (const auto& each : series) {
    for (const int time : {1, 2, 3}) rows += formatted("{},{},{}\n", each[0], time, each[time]);
  }
  const Outcome outcome = forecast(home.folder().write("odd.csv", rows),
                                   {"--id-cols", "id", "--plot", home.folder() / "p.svg"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_THAT(read_file(home.folder() / "p.svg"),
              AllOf(HasSubstr("a\xef\xbf\xbd\xef\xbf\xbd"), HasSubstr("denormal"),
                    Not(ContainsRegex("nan|inf"))));
}

TEST_F(FileCommand, ATerminalGetsAProgressBarATableAndAChart) {
  const std::string shown =
      run_on_terminal({"forecast", kSales, "--horizon", "14", "--value-col", "units"});
  EXPECT_THAT(shown, HasSubstr("% of 3 series"));
  EXPECT_THAT(shown,
              ContainsRegex("store +ts +forecast +lower +upper\r\nnorth +2025-07-07 +[0-9]"));
  EXPECT_THAT(shown, AllOf(HasSubstr("store = online"), HasSubstr("forecast to 2025-07-20"),
                           HasSubstr("\xe2\xa1")));
}

TEST_F(FileCommand, AnomaliesGivesAPipeEveryPointAsSqlDoes) {
  const Outcome outcome = run_ainode({"anomalies", kMetrics, "--as-of", "2025-03-10"});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr(" events in 4 of 4 series"), Not(HasSubstr("too_short"))));
  const Database db;
  EXPECT_EQ(db.rows(formatted("FROM read_csv({})",
                              sql_text(home.folder().write("out.csv", outcome.out)))),
            db.rows("FROM ainode.detect_anomalies('examples/metrics.csv', time_col => 'ts', "
                    "value_col => 'value', "
                    "id_cols => ['metric'], since => '2025-01-01', as_of => '2025-03-10')"));
}

TEST_F(FileCommand, AnomaliesListsAndMarksTheEvents) {
  const std::string shown =
      run_on_terminal({"anomalies", kMetrics, "--since", "2025-03-09", "--as-of", "2025-03-10",
                       "--plot", home.folder() / "a.svg"});
  EXPECT_THAT(shown,
              AllOf(ContainsRegex("latency_ms +2025-03-09 14:30:00 .* spike +211 "),
                    ContainsRegex("queue_size +2025-03-10 21:45:00 +2025-03-10 23:45:00 +silent"),
                    HasSubstr("\u25b2")));
  EXPECT_THAT(
      read_file(home.folder() / "a.svg"),
      AllOf(HasSubstr("<title>spike from 2025-03-09 14:30</title>"), HasSubstr(">stuck</text>"),
            HasSubstr(">silent</text>"), HasSubstr("normal range"), Not(ContainsRegex("nan|inf"))));
}

TEST_F(FileCommand, AnomaliesTakesZonedTimesAndKeysNamedLikeItsColumns) {
  std::string rows = "kind,event_start,t,a,b\n";
  for (int minute = 0; minute < 60; ++minute)
    rows += formatted("<k>,e,2025-01-01 10:{:02}+05:30,{},{}\n", minute,
                      minute == 50 ? 99 : minute % 3, minute % 2);
  const Outcome outcome =
      run_ainode({"anomalies", home.folder().write("a.csv", rows), "--id-cols", "kind,event_start",
                  "--value-cols", "a,b", "--direction", "up", "--plot", home.folder() / "a.svg"});
  EXPECT_THAT(outcome.out, ContainsRegex(",true,ok,,a,2025-01-01 10:50:00.05:30,spike\n"))
      << outcome.err;
  EXPECT_THAT(read_file(home.folder() / "a.svg"),
              AllOf(HasSubstr("kind = &#60;k&#62;"), HasSubstr("1 event in 1 of 2 series"),
                    Not(ContainsRegex("nan|inf"))));
}

TEST_F(FileCommand, AnomaliesFailsIfNoPointCanBeJudged) {
  const Outcome outcome =
      run_ainode({"anomalies", home.folder().write("a.csv", "t,y\n1,1\n2,2\n3,4\n")});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("too_short: a point needs 12 values before it"));
}

TEST_F(FileCommand, BadSeriesAreReportedAndFailTheCommandIfAllAre) {
  const std::string rows = "id,t,y\na,1,1\na,2,2\na,3,4\nb,1,1\nb,2,1\n";
  const Outcome some = forecast(home.folder().write("some.csv", rows));
  EXPECT_EQ(some.exit_code, 0);
  EXPECT_THAT(some.err, HasSubstr("series 'b' is too_short: a forecast needs 3 values"));
  EXPECT_EQ(forecast(home.folder() / "some.csv", {"--as-of", "2"}).exit_code, 1);
}

TEST_F(FileCommand, AFailureLeavesFilesAsTheyWere) {
  const std::string earlier = home.folder().write("out.csv", "t,y\n1,1\n2,2\n3,3\n");
  EXPECT_THAT(forecast(earlier, {"--output", earlier}).err, HasSubstr("is the input"));
  const Outcome outcome =
      forecast(kSales, {"--value-col", "units", "--model", "naiv", "--output", earlier});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("\nainode: unknown model 'naiv'; the nearest is 'naive'"));
  EXPECT_THAT(read_file(earlier), StartsWith("t,y\n"));
  EXPECT_EQ(run_ainode({"forecast", kSales}).exit_code, 2);
  EXPECT_EQ(forecast(kSales, {"--fill", "mean"}).exit_code, 2);
}

TEST_F(FileCommand, OneSeriesThatFallsBackDoesNotRenameAModelsLine) {
  std::string rows = "id,t,y\n";
  for (int t = 0; t < 12; ++t)
    rows += formatted("a,{},{}\nb,{},{}\n", t, t == 2 ? "inf" : std::to_string(t), t, t);
  const Outcome outcome =
      run_ainode({"evaluate", home.folder().write("a.csv", rows), "--horizon", "2", "--model",
                  "naive", "--on-error", "fallback", "--options", R"({"season": 3})"});
  EXPECT_THAT(outcome.out, ContainsRegex("\nnaive,2,4,.*\nseasonal-naive,2,4,"));
}

TEST_F(FileCommand, AModelsOwnOptionsReachNeitherTheChartNorTheBaseline) {
  const TempFolder checkpoint;
  write_random_model(small_config("sundial"), checkpoint);
  ASSERT_EQ(run_ainode({"model", "add", "own", checkpoint / ""}).exit_code, 0);
  const auto run_with = [](const char* command, const char* options,
                           std::vector<std::string> flags) {
    flags.insert(flags.begin(),
                 {command, kSales, "--horizon", "2", "--value-col", "units", "--options", options});
    const Outcome outcome = run_ainode(flags);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.out;
  };
  run_with("forecast", R"({"num_samples": 3})",
           {"--model", "own", "--plot", home.folder() / "a.svg"});
  EXPECT_THAT(read_file(home.folder() / "a.svg"), HasSubstr("</svg>"));
  EXPECT_THAT(run_with("evaluate", R"({"seed": 1})", {"--model", "own"}), HasSubstr("\nown,3,"));
  const std::string alone = run_with("evaluate", R"({"season": 3})", {"--model", "seasonal-naive"});
  EXPECT_THAT(run_with("evaluate", R"({"seed": 1, "season": 3})", {"--model", "own"}),
              HasSubstr(alone.substr(alone.find('\n'))));
  EXPECT_THAT(run_with("evaluate", R"({"strategy": "drift", "season": 3})", {"--model", "naive"}),
              HasSubstr(alone.substr(alone.find('\n'))));
}

TEST_F(FileCommand, EvaluateGivesALineForEachModelAndSeasonalNaive) {
  const std::string path = home.folder() / "scores.parquet";
  EXPECT_EQ(run_ainode({"evaluate", kSales, "--value-col", "units", "--horizon", "7", "--windows",
                        "4", "--model", "naive", "--output", path})
                .exit_code,
            0);
  const Database db;
  EXPECT_THAT(db.rows("SELECT model, series, points FROM " + sql_text(path)),
              ElementsAre("naive | 3 | 84", "seasonal-naive | 3 | 84"));
  EXPECT_EQ(db.rows("SELECT round(mase, 9) FROM " + sql_text(path)),
            db.rows("SELECT unnest([round(avg(mase), 9), round(avg(baseline_mase), 9)]) FROM "
                    "ainode.evaluate('examples/sales.csv', "
                    "time_col => 'day', value_col => 'units', id_cols => ['store'], horizon => 7, "
                    "windows => 4, model => 'naive')"));
}

}  // namespace
}  // namespace ainode::test
