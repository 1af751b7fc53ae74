#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "ainode/common/os/cpu_isa.h"
#include "tests/support/loopback.h"
#include "tests/support/test_node.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string kCountForecasts =
    "SELECT count(*) FROM ainode.forecast('examples/sales.csv', time_col => 'day', "
    "value_col => 'units', id_cols => ['store'], horizon => 7) WHERE status = 'ok'";

Outcome count_forecasts(std::vector<std::string> variables = {}) {
  return run_ainode({"sql", "-csv", "-noheader", "-c", kCountForecasts}, std::move(variables));
}

TEST(Commands, BadUsageExitsWithTwo) {
  EXPECT_THAT(run_ainode({"staus"}), FieldsAre(2, "", HasSubstr("the nearest is 'status'")));
  EXPECT_THAT(run_ainode({"status", "--jsn"}),
              FieldsAre(2, "", HasSubstr("'--jsn'; the nearest is '--json'")));
  EXPECT_THAT(
      run_ainode({"forecast", "sales.csv", "--horizn=3"}),
      FieldsAre(2, "", HasSubstr("ainode: unknown flag '--horizn'; the nearest is '--horizon'")));
  EXPECT_THAT(run_ainode({"job"}), FieldsAre(2, "", HasSubstr("give a command: list, cancel")));
  EXPECT_THAT(
      run_ainode({"config", "check", "a.toml"}),
      FieldsAre(2, "",
                HasSubstr("unexpected argument 'a.toml'\nRun `ainode config check --help`")));
  EXPECT_THAT(run_ainode({"sql", "--help"}).out, HasSubstr("ainode.forecast("));
  EXPECT_THAT(run_ainode({}), FieldsAre(2, "", HasSubstr("extension-path")));
  EXPECT_THAT(run_ainode({"serve", "--help"}), FieldsAre(0, HasSubstr("--config"), ""));
}

TEST(Commands, TheShellNamesAMistypedArgument) {
  EXPECT_THAT(run_ainode({"sql", "-c", "FROM ainode.forecast_values([1, 2, 3], horizn => 1)"}),
              FieldsAre(1, "", HasSubstr("no argument 'horizn'; the nearest is 'horizon'")));
}

TEST(Commands, ABadConfigIsNamedByEveryCommandThatNeedsIt) {
  const TestHome home("[node]\nlisen = 'x'\n");
  for (const Outcome& outcome : {run_ainode({"config", "check"}), run_ainode({"serve"}),
                                 run_ainode({"status"}), count_forecasts()}) {
    EXPECT_THAT(outcome, FieldsAre(1, "", HasSubstr("ainode.toml:2: unknown key 'lisen'")));
  }
  EXPECT_THAT(run_ainode({"config", "check", "--config", "absent.toml"}),
              FieldsAre(1, "", HasSubstr("absent.toml")));
}

TEST(Commands, TheOwnNodeStartsOnDemandAndStops) {
  SKIP_WITHOUT_MODEL(kSmallModel);
  const TestHome home(kSmallModelConfig);
  EXPECT_EQ(run_ainode({"stop"}).out, "No node was running.\n");
  EXPECT_THAT(count_forecasts(), FieldsAre(0, "21\n", ""));
  EXPECT_EQ(std::filesystem::status(home.folder() / "node.sock").permissions(),
            std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);

  const auto pool = nlohmann::json::parse(run_ainode({"status", "--json"}).out)["pools"].at(0);
  EXPECT_EQ(pool["model"], kSmallModel);
  EXPECT_EQ(pool["state"], "ready");
  for (const char* key : {"budget_bytes", "reserved_bytes", "peak_bytes", "bytes_per_token"}) {
    EXPECT_GT(pool.at(key), 0) << key;
  }
  for (const char* key : {"waiting", "running", "restarts"}) EXPECT_EQ(pool.at(key), 0) << key;
  EXPECT_THAT(run_ainode({"status"}).out, HasSubstr(kSmallModel + "  cpu     ready"));

  EXPECT_EQ(run_ainode({"stop"}).out, "The node has stopped.\n");
  EXPECT_FALSE(is_alive(pool["pids"].at(0)));
}

TEST(Commands, TheInstructionSetIsShownAndCanBeLimited) {
  const TestHome home;
  const std::string lowest(name_of(processor_isas().front()));
  const std::string limit = "AINODE_MAX_CPU_ISA=" + lowest;
  EXPECT_THAT(run_ainode({"status"}, {"AINODE_MAX_CPU_ISA=avx3"}).err,
              HasSubstr("AINODE_MAX_CPU_ISA is 'avx3'"));
  EXPECT_THAT(run_ainode({"status"}, {limit}).out, HasSubstr("instruction set " + lowest));
  EXPECT_EQ(home.status().cpu_isa, lowest);

  if (precisions_of(processor_isas().back()).size() == 1) return;
  const TestHome lowered("[[pool]]\nmodel = 'chronos-2'\nprecision = 'int8'");
  EXPECT_THAT(run_ainode({"config", "check"}, {limit}).err,
              HasSubstr("AINODE_MAX_CPU_ISA rules out"));
}

TEST(Commands, ManyAtOnceStartOneNode) {
  const TestHome home;
  std::vector<std::unique_ptr<RunningCommand>> commands(6);
  for (auto& command : commands) {
    command = std::make_unique<RunningCommand>(std::vector<std::string>{"status", "--json"});
  }
  std::set<int> pids;
  for (auto& command : commands)
    pids.insert(nlohmann::json::parse(command->wait().out)["pid"].get<int>());
  EXPECT_EQ(pids.size(), 1);
}

TEST(Commands, TheOwnNodeLeavesWhenIdle) {
  const TestHome home("[node]\nidle_exit_seconds = 1\n");
  const int node = home.status().pid;
  EXPECT_TRUE(eventually([&] { return !is_alive(node); }));
}

TEST(Commands, AHomeMayBeDeeperThanASocketNameAllows) {
  const TempFolder folder;
  const std::string home = "AINODE_HOME=" + folder / std::string(150, 'd');
  EXPECT_THAT(run_ainode({"status"}, {home}), FieldsAre(0, HasSubstr("is serving"), ""));
  EXPECT_EQ(run_ainode({"stop"}, {home}).out, "The node has stopped.\n");
}

TEST(Commands, ServeAnswersOverTcpUntilSigterm) {
  SKIP_WITHOUT_MODEL(kSmallModel);
  const std::string address = reserve_address();
  const TestHome home(formatted("{}listen = '{}'\n", kSmallModelConfig, address));
  RunningCommand node({"serve"});
  ASSERT_TRUE(eventually([&] { return node.err().find("is serving") != std::string::npos; }));
  EXPECT_THAT(count_forecasts({"AINODE_ADDRESS=" + address}), FieldsAre(0, "21\n", ""));
  EXPECT_EQ(home.status().pid, node.pid());
  EXPECT_THAT(run_ainode({"serve"}), FieldsAre(1, "", HasSubstr("cannot listen on " + address)));

  kill(node.pid(), SIGTERM);
  EXPECT_EQ(node.wait().exit_code, 0);
  EXPECT_THAT(count_forecasts({"AINODE_ADDRESS=" + address}),
              FieldsAre(1, "", AllOf(HasSubstr(address), HasSubstr("ainode serve"))));
}

TEST(Commands, WithNoNetworkAndNoCopyAQuerySaysWhatToDo) {
  const TestHome home;
  EXPECT_THAT(count_forecasts({"HF_HUB_CACHE=" + home.folder() / "hub", "HF_HUB_OFFLINE=1"}),
              FieldsAre(1, IsEmpty(), HasSubstr("hf download amazon/chronos-2")));
}

}  // namespace
}  // namespace ainode::test
