// Running totals, hierarchies and `ainode explain`, as a user runs them.

#include "tests/support/database.h"
#include "tests/support/test_node.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

struct PlanningCommand : testing::Test {
  static std::vector<std::string> on_revenue(const std::string& command,
                                             std::vector<std::string> flags) {
    flags.insert(flags.begin(),
                 {command, "examples/revenue.csv", "--value-col", "revenue", "--horizon", "3"});
    return flags;
  }
  // Its result, as a table that SQL can read.
  std::string table_of(const std::vector<std::string>& arguments) const {
    const Outcome outcome = run_ainode(arguments);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return sql_text(home.folder().write("out.csv", outcome.out));
  }

  TestHome home{"[node]\ndefault_model = 'theta'\n"};
  std::string plot = home.folder() / "a.svg";
};

TEST_F(PlanningCommand, APipeGetsTheTotalsThatSqlGivesAndThePlotShowsThemFirst) {
  const std::string table = table_of(on_revenue(
      "forecast", {"--grouping-sets", "();REGION", "--grouping-sets", "product", "--plot", plot}));
  EXPECT_EQ(Database().rows("SELECT region, product, ts, mean FROM " + table),
            Database().rows(
                "SELECT region, product, ts, mean FROM ainode.forecast('examples/revenue.csv', "
                "time_col => 'week', value_col => 'revenue', id_cols => ['region', 'product'], "
                "horizon => 3, grouping_sets => ['', 'region', 'product'])"));
  const std::string svg = read_file(plot);
  EXPECT_LT(svg.find("every region, every product"), svg.find("region = east, every product"));
  EXPECT_LT(svg.find("every region, product = parts"), svg.find("region = east, product = bikes"));
}

TEST_F(PlanningCommand, AKeyOfASetNeedNotTellSeriesApartOrHaveAPlainName) {
  std::string text = "\"Area, main\",store,grouped_by,t,y\n";
  for (int t = 0; t < 40; ++t) text += formatted("x,s{0},g{0},{1},{2}\n", t % 2, t / 2, 10 + t % 2);
  const std::string file = home.folder().write("areas.csv", text);
  EXPECT_THAT(run_on_terminal({"forecast", file, "--horizon", "1", "--model", "naive",
                               "--grouping-sets", "Area, main;grouped_by"}),
              AllOf(ContainsRegex("x +\\(all\\) +\\(all\\) +20 +21"),
                    HasSubstr("Area, main = x, every store, every grouped_by")));
}

TEST_F(PlanningCommand, EvaluateHasALineForEachLevelAndModel) {
  const std::string table = table_of(on_revenue("evaluate", {"--grouping-sets", "();region"}));
  EXPECT_THAT(
      Database().rows("SELECT model, grouped_by, series FROM " + table),
      testing::ElementsAre("theta | () | 1", "seasonal-naive | () | 1", "theta | (region) | 2",
                           "seasonal-naive | (region) | 2", "theta | (region, product) | 6",
                           "seasonal-naive | (region, product) | 6"));
}

TEST_F(PlanningCommand, ABacktestOfRunningTotalsDrawsEachWindowsOwn) {
  const std::string table =
      table_of(on_revenue("backtest", {"--cumulative", "--windows", "2", "--plot", plot}));
  EXPECT_EQ(
      Database().number("SELECT count(*) FROM " + table + " WHERE step = 3 AND actual > 4000"), 12);
  const std::string svg = read_file(plot);
  EXPECT_EQ(std::ranges::count(svg, 'Z'), 6 * 2);
  EXPECT_THAT(svg, Not(HasSubstr("2025-10")));
}

TEST_F(PlanningCommand, ExplainSumsUpEachEffectAndDrawsIt) {
  SKIP_WITHOUT_MODEL("chronos-2");
  EXPECT_THAT(
      run_on_terminal(on_revenue(
          "explain", {"--future-covariate-cols", "promo", "--model", "chronos-2", "--plot", plot})),
      AllOf(ContainsRegex("covariate +effect +baseline +forecast"),
            ContainsRegex("west +parts +promo"), HasSubstr("the baseline of 'promo' is 0")));
  EXPECT_THAT(read_file(plot), HasSubstr("region = west, product = parts, effect of promo"));
  EXPECT_THAT(run_ainode(on_revenue("explain", {})).err, HasSubstr("needs future_covariate_cols"));
}

}  // namespace
}  // namespace ainode::test
