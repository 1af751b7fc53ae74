// `ainode model check`, as a user runs it, and its verdict on given scores.

#include <csignal>
#include <filesystem>

#include "ainode/cli/files/check_verdict.h"
#include "ainode/common/os/cpu_isa.h"
#include "tests/support/random_model.h"
#include "tests/support/test_node.h"

namespace ainode::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

struct ModelCheckCommand : testing::Test {
  Outcome check(std::vector<std::string> arguments, std::vector<std::string> variables = {}) const {
    arguments.insert(arguments.begin(), {"model", "check"});
    variables.push_back("TMPDIR=" + scratch / "");
    const Outcome outcome = run_ainode(std::move(arguments), std::move(variables));
    EXPECT_TRUE(std::filesystem::is_empty(scratch / ""));
    return outcome;
  }
  static void add_random(const std::string& id, const std::string& family) {
    const TempFolder source;
    write_random_model(small_config(family), source);
    ASSERT_EQ(run_ainode({"model", "add", id, source / ""}).exit_code, 0);
  }

  TestHome home;
  TempFolder scratch;
};

std::vector<int> child_pids(int pid) {
  std::vector<int> pids;
  for (const auto& task : std::filesystem::directory_iterator(formatted("/proc/{}/task", pid))) {
    const std::string listed = read_if_present(task.path() / "children");
    for (const std::string_view word : split(listed, ' ')) {
      if (const auto child = parse_integer(word)) pids.push_back(static_cast<int>(*child));
    }
  }
  return pids;
}

TEST_F(ModelCheckCommand, RealWeightsPassInEveryPrecisionAndTheRunningNodeSeesNothing) {
  SKIP_WITHOUT_MODEL(kSmallModel);
  const int node = home.status().pid;
  const Outcome outcome = check({kSmallModel, "--json"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_EQ(home.status().pid, node);
  EXPECT_TRUE(home.status().pools.empty());
  EXPECT_TRUE(list_jobs(home.endpoint()).empty());

  const json report = json::parse(outcome.out);
  EXPECT_EQ(report["passed"], true);
  EXPECT_EQ(report["checked"], true);
  EXPECT_EQ(report["points"], 3 * 12 * 7);
  const json& runs = report["runs"];
  const std::vector<Precision> precisions = precisions_of(cpu_isa());
  ASSERT_EQ(runs.size(), precisions.size() + 1);
  EXPECT_EQ(report["skipped"].size(), kPrecisions.size() - precisions.size());
  for (size_t i = 0; i < precisions.size(); ++i) {
    EXPECT_EQ(runs[i]["precision"], name_of(precisions[i]));
    EXPECT_GT(runs[i]["seconds"], 0);
    if (i == 0) continue;
    EXPECT_NE(runs[i]["wql"], runs[0]["wql"]) << "it should really run in that precision";
    EXPECT_NEAR(runs[i]["error_change"].get<double>(), 0, 0.02);
  }

  const std::string scores = home.folder() / "scores.json";
  run_ainode({"evaluate", "examples/sales.csv", "--value-col=units", "--horizon=7", "--windows=12",
              "--model", kSmallModel, "--output", scores});
  const json evaluated = json::parse(read_file(scores));
  for (const char* score : {"mase", "wql", "mae", "coverage"}) {
    EXPECT_NEAR(runs.front()[score].get<double>(), evaluated[0][score].get<double>(), 1e-9);
    EXPECT_NEAR(runs.back()[score].get<double>(), evaluated[1][score].get<double>(), 1e-9);
  }
}

TEST_F(ModelCheckCommand, RandomWeightsFailAndAPrecisionThatCannotRunIsExplained) {
  add_random("noise", "chronos2");
  const Outcome outcome = check({"noise"}, {"AINODE_MAX_CPU_ISA=sse4"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.out, AllOf(ContainsRegex("noise \\(float32\\) +[0-9]"),
                                 ContainsRegex("seasonal-naive +1.208"),
                                 HasSubstr("noise failed: it is worse than seasonal naive"),
                                 HasSubstr("There are no scores in int8: it needs AVX2")));
  EXPECT_FALSE(is_running(home.endpoint()));
}

TEST_F(ModelCheckCommand, APointForecastIsJudgedByMase) {
  add_random("point", "timer");
  const json report = json::parse(check({"point", "--json"}).out);
  EXPECT_EQ(report["score"], "mase");
  EXPECT_EQ(report["passed"], false);
  EXPECT_EQ(report["checked"], false);
  EXPECT_EQ(report["runs"][0]["coverage"], nullptr);
  EXPECT_THAT(report["verdict"].dump(), HasSubstr("ainode may run them wrongly"));
}

TEST_F(ModelCheckCommand, AModelWithNoWeightsHasNoPrecisionsAndAFileTakesItsFlags) {
  std::string rows = "when;y;other\n";
  for (int step = 0; step < 60; ++step) rows += formatted("{};{},5;0\n", step, 3 * step + step % 2);
  const std::string path = home.folder().write("it's.csv", rows);
  const Outcome outcome =
      check({"ets", path, "--time-col=when", "--value-col=y", "--horizon=3", "--windows=10"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("it's.csv: 1 series, 30 points, 3 steps ahead"),
                                 HasSubstr("ets passed"), HasSubstr("may be luck"),
                                 Not(HasSubstr("float32")), Not(HasSubstr("int8"))));
  EXPECT_THAT(check({"seasonal-naive"}).out, HasSubstr("the same as that of seasonal naive"));
}

TEST_F(ModelCheckCommand, AModelThatFailsOnManySeriesDoesNotPassOnTheRest) {
  std::string rows = "id,t,y\n";
  for (int i = 0; i < 3 * 60; ++i)
    rows += formatted("{},{},{}\n", i / 60, i % 60, i * i % 7 - (i < 60 ? 0 : 9));
  const Outcome outcome = check({"croston", home.folder().write("returns.csv", rows),
                                 "--time-col=t", "--id-cols=id", "--value-col=y", "--json"});
  const json report = json::parse(outcome.out);
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(report["failed_series"], 2);
  EXPECT_THAT(report["verdict"].dump(), HasSubstr("could not forecast many of the series"));
}

TEST_F(ModelCheckCommand, BadInputGetsItsRemedy) {
  EXPECT_THAT(check({"etz"}).err, HasSubstr("the nearest is 'ets'"));
  EXPECT_THAT(check({"ets", "absent.csv"}).err, HasSubstr("absent.csv"));
  for (const std::vector<std::string>& arguments :
       {std::vector<std::string>{}, {"ets,theta"}, {"ets", ""}, {"ets", "--calibrate"}})
    EXPECT_EQ(check(arguments).exit_code, 2) << join(arguments);
  const Outcome remote = check({"ets"}, {"AINODE_ADDRESS=" + home.endpoint().address.to_string()});
  EXPECT_EQ(remote.exit_code, 1);
  EXPECT_THAT(remote.err, HasSubstr("ainode evaluate FILE --model ets"));
  EXPECT_THAT(check({"ets"}, {"AINODE_MAX_CPU_ISA=none"}).err, HasSubstr("AINODE_MAX_CPU_ISA"));
}

TEST_F(ModelCheckCommand, AKilledCheckLeavesNoProcessAndNoFile) {
  add_random("slow", "sundial");
  RunningCommand command({"model", "check", "slow", "--options", R"({"num_samples": 1000})"},
                         {"TMPDIR=" + scratch / ""});
  std::vector<int> node;
  std::vector<int> worker;
  ASSERT_TRUE(eventually([&] { return !(node = child_pids(command.pid())).empty(); }));
  ASSERT_TRUE(eventually([&] { return !(worker = child_pids(node[0])).empty(); }));
  kill(command.pid(), SIGKILL);
  command.wait();
  EXPECT_TRUE(eventually([&] { return !is_alive(node[0]) && !is_alive(worker[0]); }));
  EXPECT_TRUE(std::filesystem::is_empty(scratch / ""));
}

ModelCheck check_with(double wql, double coverage) {
  return {
      .points = 1000,
      .plain = {.model = "m", .precision = Precision::kFloat32, .wql = wql, .coverage = coverage},
      .baseline = {.wql = 1}};
}

TEST(CheckVerdict, ANarrowIntervalFailsAndAWideOneIsNoted) {
  const Verdict narrow = judge_check(check_with(0.5, 0.4));
  EXPECT_FALSE(narrow.has_passed);
  EXPECT_THAT(judge_check(check_with(0.5, 0.69)).lines, Contains(HasSubstr("--calibrate")));
  EXPECT_THAT(narrow.lines, AllOf(Contains(HasSubstr("too narrow")), Contains(HasSubstr("40%"))));
  const Verdict wide = judge_check(check_with(0.5, 0.99));
  EXPECT_TRUE(wide.has_passed);
  EXPECT_THAT(wide.lines, Contains(HasSubstr("wider")));
}

TEST(CheckVerdict, AWorseMedianIsNotedWhereTheDistributionIsBetter) {
  ModelCheck check = check_with(0.9, 0.8);
  check.plain.mase = 1.3;
  check.baseline.mase = 1.2;
  EXPECT_TRUE(judge_check(check).has_passed);
  EXPECT_THAT(judge_check(check).lines, Contains(HasSubstr("(mase) is worse")));
}

TEST(CheckVerdict, DataThatSeasonalNaiveForecastsExactlyPassesNoModel) {
  ModelCheck check = check_with(0.01, 0.8);
  check.baseline.wql = 0;
  EXPECT_FALSE(judge_check(check).has_passed);
  check.plain.wql = 0;
  EXPECT_FALSE(judge_check(check).has_passed);
  EXPECT_THAT(judge_check(check).lines, Contains(HasSubstr("was not tested")));
}

TEST(CheckVerdict, ALowerPrecisionThatLosesAccuracyIsAdvisedAgainst) {
  const auto advice = [](double wql, double coverage) {
    ModelCheck check = check_with(0.5, 0.8);
    check.lowered = {{.precision = Precision::kInt8, .wql = wql, .coverage = coverage}};
    const Verdict verdict = judge_check(check);
    EXPECT_TRUE(verdict.has_passed);
    return verdict.lines.back();
  };
  EXPECT_THAT(advice(0.505, 0.79), AllOf(HasSubstr("1.0% above"), Not(HasSubstr("Do not use"))));
  EXPECT_THAT(advice(0.55, 0.8), AllOf(HasSubstr("10.0% above"), HasSubstr("Do not use")));
  EXPECT_THAT(advice(0.5, 0.7), AllOf(HasSubstr("10 points lower"), HasSubstr("Do not use")));
}

}  // namespace
}  // namespace ainode::test
