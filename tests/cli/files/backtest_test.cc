// `ainode backtest`, and the commands with `auto`, as a user runs them.

#include "tests/support/database.h"
#include "tests/support/test_node.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

struct BacktestCommand : testing::Test {
  static std::vector<std::string> on_sales(const std::string& command,
                                           std::vector<std::string> flags) {
    flags.insert(flags.begin(),
                 {command, "examples/sales.csv", "--value-col", "units", "--horizon", "7"});
    return flags;
  }
  std::vector<std::string> select(std::string_view query, const Outcome& outcome) const {
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return Database().rows(formatted("FROM read_csv({}) {}",
                                     sql_text(home.folder().write("out.csv", outcome.out)), query));
  }

  TestHome home{"[node]\ndefault_model = 'seasonal-naive'\n"};
};

TEST_F(BacktestCommand, APipeGetsWhatSqlGives) {
  EXPECT_EQ(
      select("", run_ainode(on_sales("backtest",
                                     {"--windows", "3", "--stride", "2 weeks", "--gap", "2"}))),
      Database().rows(
          "FROM ainode.backtest('examples/sales.csv', time_col => 'day', value_col => 'units', "
          "id_cols => ['store'], horizon => 7, windows => 3, stride => 14, gap => 2)"));
}

TEST_F(BacktestCommand, ComparesModelsInRowsAndPanels) {
  const std::string plot = home.folder() / "a.svg";
  const Outcome outcome = run_ainode(
      on_sales("backtest", {"--windows", "4", "--model", "naive,theta+ets", "--plot", plot}));
  EXPECT_THAT(select("SELECT candidate, count(*) GROUP BY 1 ORDER BY 1", outcome),
              ElementsAre("naive | 84", "theta+ets | 84"));
  const std::string svg = read_file(plot);
  EXPECT_THAT(svg, AllOf(HasSubstr("store = north: naive"), HasSubstr("store = south: theta+ets")));
  // A band for each store, model and window.
  EXPECT_EQ(std::ranges::count(svg, 'Z'), 3 * 2 * 4);
}

TEST_F(BacktestCommand, ATerminalGetsEachWindowsScoresAndAChart) {
  std::string text = "t,y\n";
  for (int t = 1; t <= 20; ++t) text += formatted("{},{}\n", t, 10 * t);
  EXPECT_THAT(run_on_terminal({"backtest", home.folder().write("line.csv", text), "--horizon", "2",
                               "--windows", "2", "--model", "naive"}),
              AllOf(ContainsRegex("naive +16 +2 +15.00 +0.0857"),
                    ContainsRegex("naive +18 +2 +15.00 +0.0769"), HasSubstr("\u2501"),
                    Not(HasSubstr("forecast to"))));
}

TEST_F(BacktestCommand, FailsIfNoWindowCanBeForecast) {
  const Outcome outcome =
      run_ainode({"backtest", home.folder().write("short.csv", "t,y\n1,1\n2,4\n3,2\n"), "--horizon",
                  "2", "--plot", home.folder() / "a.svg"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("no window could be forecast"));
}

TEST_F(BacktestCommand, AutoUsesWhatThereIsWithoutANetwork) {
  const std::vector<std::string> offline = {"HF_HUB_CACHE=" + home.folder() / "hub",
                                            "HF_HUB_OFFLINE=1"};
  const Outcome outcome = run_ainode(on_sales("backtest", {"--model", "auto"}), offline);
  EXPECT_THAT(select("SELECT DISTINCT model", outcome),
              ElementsAre("ets@2,theta@2,seasonal-naive@1"));
  EXPECT_THAT(outcome.err, HasSubstr("auto goes without chronos-2, which could not be fetched"));
  EXPECT_THAT(
      select("SELECT model", run_ainode(on_sales("evaluate", {"--model", "auto,imapa"}), offline)),
      ElementsAre("auto", "imapa", "seasonal-naive"));
  // No other model could read the covariate.
  const Outcome refused = run_ainode(
      on_sales("forecast", {"--model", "auto", "--future-covariate-cols", "promo"}), offline);
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.err, HasSubstr("hf download amazon/chronos-2"));
}

}  // namespace
}  // namespace ainode::test
