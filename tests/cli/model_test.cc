// `ainode model`, with real commands, nodes and workers, on small random weights.

#include <csignal>
#include <deque>
#include <filesystem>

#include "ainode/common/base/packed.h"
#include "tests/support/forecasts.h"
#include "tests/support/loopback.h"
#include "tests/support/random_model.h"

namespace ainode::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

// What it prints, on either stream.
std::string model(std::vector<std::string> arguments, std::vector<std::string> variables = {}) {
  arguments.insert(arguments.begin(), "model");
  const Outcome outcome = run_ainode(std::move(arguments), std::move(variables));
  return outcome.out + outcome.err;
}

struct ModelCommands : testing::Test {
  static void add(const std::string& id, const std::string& family, const Saving& saving = {}) {
    const TempFolder source;
    write_random_model(small_config(family), source, saving);
    ASSERT_THAT(model({"add", id, source / ""}), HasSubstr("Added " + id));
  }
  api::SeriesResult forecast(const api::JobOptions& options, int64_t length = 50) const {
    return run(home.endpoint(), options, {wave(length)}).at(0);
  }
  // Every listed model can be pulled, which checks each file.
  static std::set<std::string> whole_models() {
    std::set<std::string> ids;
    for (const json& each : json::parse(model({"list", "--json"}))) {
      if (each["built_in"]) continue;
      EXPECT_THAT(model({"pull", each["id"]}), HasSubstr("is ready"));
      ids.insert(each["id"]);
    }
    return ids;
  }

  TestHome home;
  TempFolder checkpoint;
};

TEST_F(ModelCommands, TheCatalogueNeedsNoNode) {
  add("mine", "sundial", {"BF16", /*shards=*/2});
  EXPECT_THAT(model({"list"}), ContainsRegex("mine +sundial +[0-9a-f]{7} +ready +samples"));
  EXPECT_THAT(model({"show", "mine"}),
              AllOf(HasSubstr("not stated"), HasSubstr("num_samples"), HasSubstr("no pool")));
  EXPECT_THAT(model({"unload", "mine"}), HasSubstr("is not loaded"));
  EXPECT_THAT(model({"show", "mien"}), HasSubstr("the nearest is 'mine'"));
  home.folder().write("ainode.toml", "[node]\ndefault_model = 'mine'\n");
  EXPECT_THAT(model({"remove", "mine"}), HasSubstr("default_model"));
  home.folder().write("ainode.toml", "");
  EXPECT_THAT(model({"remove", "mine"}), HasSubstr("Removed"));
  EXPECT_FALSE(is_running(home.endpoint()));
}

TEST_F(ModelCommands, TheListShowsLicencesAndMarksWhatIsUnchecked) {
  add("mine", "timer");
  EXPECT_THAT(model({"list"}),
              AllOf(ContainsRegex("\nchronos-2 [^\n]* apache-2.0 +[0-9]"),
                    ContainsRegex("\nchronos-2-small [^\n]* apache-2.0 +unchecked "),
                    ContainsRegex("\ntimer [^\n]* not read yet +unchecked "),
                    ContainsRegex("\nmine [^\n]* not stated +unchecked "),
                    HasSubstr("`ainode model check ID`")));
  EXPECT_THAT(model({"show", "timer"}),
              AllOf(HasSubstr("from the model card"), HasSubstr("`ainode model check timer`")));
  const json shown = json::parse(model({"show", "timer", "--json"}));
  EXPECT_EQ(shown["checked"], false);
  EXPECT_EQ(shown["licence"], nullptr);
}

TEST_F(ModelCommands, EveryFamilyWorksInSqlAtOnce) {
  const int node = home.status().pid;
  for (const char* family : {"chronos2", "bolt", "timesfm", "timer", "sundial"}) {
    add("mine", family, {"F16"});
    const Outcome outcome =
        run_ainode({"sql", "-csv", "-c",
                    "SELECT count(forecast), count(lower) FROM ainode.forecast_values(range(40), "
                    "horizon => 70, model => 'mine')"});
    EXPECT_THAT(outcome.out, HasSubstr(family == std::string("timer") ? "70,0" : "70,70"))
        << outcome.err;
    EXPECT_THAT(model({"remove", "mine"}), HasSubstr("Removed"));
  }
  EXPECT_EQ(home.status().pid, node);
}

TEST_F(ModelCommands, AnAdapterIsMergedIntoTheBaseThatIsGivenHereOrByANode) {
  add("base", "bolt");
  checkpoint.write("adapter_config.json", R"({"peft_type": "LORA", "r": 2, "lora_alpha": 64})");
  const std::string layer = "base_model.model.output_patch_embedding.hidden_layer";
  checkpoint.write("adapter_model.safetensors",
                   random_safetensors({{layer + ".lora_A.weight", {2, 128}},
                                       {layer + ".lora_B.weight", {512, 2}}}));
  EXPECT_THAT(model({"add", "here", checkpoint / ""}), HasSubstr("name it with --base"));
  EXPECT_THAT(model({"add", "here", checkpoint / "", "--base", "base"}), HasSubstr("Added here"));

  home.folder().write("ainode.toml", formatted("[models]\nadd_from = ['{}']\n", checkpoint / ""));
  const api::SeriesResult before = forecast(job_for("base", 3));
  EXPECT_THAT(model({"add", "there", checkpoint / "", "--base", "base"},
                    {"AINODE_ADDRESS=" + home.endpoint().address.to_string()}),
              HasSubstr("Added there"));
  EXPECT_EQ(json::parse(model({"show", "here", "--json"}))["revision"],
            json::parse(model({"show", "there", "--json"}))["revision"]);
  EXPECT_THAT(model({"remove", "base"}), HasSubstr("Removed"));
  const api::SeriesResult after = forecast(job_for("there", 3));
  EXPECT_EQ(after.status, "ok");
  EXPECT_NE(after.forecast, before.forecast);
}

TEST_F(ModelCommands, BoltWithOnlyAMedianGivesPointsAndWithOneSideMirrorsIt) {
  json config = small_config("bolt");
  for (const auto& [id, levels] : {std::pair("median", json{0.5}), {"upper", json{0.5, 0.9}}}) {
    config["chronos_config"]["quantiles"] = levels;
    write_random_model(config, checkpoint);
    ASSERT_THAT(model({"add", id, checkpoint / ""}), HasSubstr("Added"));
  }
  const auto sql = [](const std::string& columns, const std::string& arguments) {
    const Outcome outcome = run_ainode({"sql", "-csv", "-c",
                                        formatted("SELECT {} FROM ainode.forecast_values([x % 7 - "
                                                  "3 FOR x IN range(40)], horizon => 70, {})",
                                                  columns, arguments)});
    return outcome.out + outcome.err;
  };
  EXPECT_THAT(model({"show", "median"}), HasSubstr("a point forecast"));
  EXPECT_THAT(sql("count(forecast), count(mean), count(lower), count(upper)", "model => 'median'"),
              HasSubstr("70,70,0,0"));
  EXPECT_THAT(sql("*", "model => 'median,naive'"), HasSubstr("needs an interval"));
  EXPECT_THAT(sql("count_if(lower < forecast AND abs(lower + upper - 2 * forecast) < 1e-9)",
                  "model => 'upper'"),
              HasSubstr("\n70\n"));
  EXPECT_THAT(forecast(job_for("upper", 3)).message, HasSubstr("quantiles (0.5 to 0.9): 0.1"));
}

TEST_F(ModelCommands, SundialsSamplesFollowTheSeedAndTimerSaysWhatItLacks) {
  add("s", "sundial");
  add("t", "timer");
  const api::SeriesResult plain = forecast(job_for("s", 5));
  expect_same_numbers({run(home.endpoint(), job_for("s", 5, R"({"seed": 0, "num_samples": 10})"),
                           {wave(50), wave(99)})
                           .at(0)},
                      {plain});
  EXPECT_NE(forecast(job_for("s", 5, R"({"seed": 1})")).forecast, plain.forecast);
  EXPECT_NE(forecast(job_for("s", 5, R"({"revin": false})")).forecast, plain.forecast);
  EXPECT_THAT(forecast(job_for("s", 5, R"({"num_samples": 3})")).message,
              HasSubstr("the reach of 3 samples"));
  EXPECT_THAT(forecast(job_for("t", 5), 15).message, HasSubstr("needs 16 steps"));
  EXPECT_THAT(error_of([&] { forecast(job_for("t", 5, R"({"seed": 1})")); }),
              HasSubstr("takes only season, revin"));
}

TEST_F(ModelCommands, RemovingOrUnloadingWaitsForTheJobs) {
  add("mine", "sundial");
  for (const char* command : {"unload", "remove"}) {
    BackgroundJob bulk(home.endpoint(), job_for("mine", 600), waves(300, 1000));
    ASSERT_TRUE(eventually([&] { return bulk.answered() > 0; }));
    const int worker = home.status().pools.at(0).pids.at(0);
    kill(worker, SIGSTOP);
    RunningCommand waiting({"model", command, "mine"});
    ASSERT_TRUE(
        eventually([&] { return waiting.err().find("waiting for 1 job") != std::string::npos; }));
    if (command == std::string("remove")) {
      EXPECT_THAT(error_of([&] { forecast(job_for("mine", 1)); }), HasSubstr("is being removed"));
    }
    kill(worker, SIGCONT);
    EXPECT_EQ(waiting.wait().exit_code, 0);
    EXPECT_EQ(bulk.outcome(), "(no error)");
    EXPECT_EQ(bulk.answered(), 300);
    EXPECT_FALSE(is_alive(worker));
    EXPECT_EQ(home.status().devices.at(0).reserved_bytes, 0);
  }
}

TEST_F(ModelCommands, ALoadedModelStaysAndAConfiguredOneComesBackAsConfigured) {
  add("a", "bolt");
  add("b", "timer");
  add("c", "bolt");
  home.folder().write(
      "ainode.toml",
      "[[device]]\nmemory = '1100MiB'\n[[pool]]\nmodel = 'a'\nmemory = '400MiB'\nreplicas = 2\n");
  EXPECT_THAT(model({"load", "b"}), HasSubstr("unload a model"));
  EXPECT_THAT(model({"remove", "a"}), HasSubstr("[[pool]]"));
  EXPECT_THAT(model({"unload", "a"}), HasSubstr("2 pools"));
  EXPECT_THAT(model({"load", "b", "--device", "cuda:0"}), HasSubstr("it has cpu"));
  EXPECT_THAT(model({"load", "b", "--device", "cpu"}), HasSubstr("is ready"));
  EXPECT_GT(json::parse(model({"show", "b", "--json"}))["pools"][0]["tokens_per_second"], 0);
  EXPECT_THAT(error_of([&] { forecast(job_for("c", 1)); }), HasSubstr("loaded pools"));
  model({"unload", "b"});
  // This one gives way.
  forecast(job_for("c", 1));
  model({"load", "a"});
  const api::NodeStatus status = home.status();
  ASSERT_EQ(status.pools.size(), 2);
  for (const api::PoolStatus& pool : status.pools)
    EXPECT_EQ(formatted("{}{}", pool.state, pool.budget_bytes / kMiB), "ready400");
}

TEST_F(ModelCommands, ARemoteAdminAddsOnlyFromTheFoldersOfTheConfig) {
  write_random_model(small_config("bolt"), checkpoint);
  const TempFolder elsewhere;
  write_random_model(small_config("bolt"), elsewhere);
  const std::string address = reserve_address();
  home.folder().write("ainode.toml",
                      formatted("[node]\nlisten = '{}'\n[models]\nadd_from = ['{}']\n[auth]\ntoken "
                                "= 'token-for-forecasts'\nadmin_token = 'token-for-operators'\n",
                                address, checkpoint / ""));
  const RunningCommand node({"serve"});
  ASSERT_TRUE(eventually([&] { return is_running(home.endpoint()); }));
  const std::vector<std::string> user = {"AINODE_ADDRESS=" + address,
                                         "AINODE_TOKEN=token-for-forecasts"};
  const std::vector<std::string> admin = {"AINODE_ADDRESS=" + address,
                                          "AINODE_TOKEN=token-for-operators"};
  EXPECT_THAT(model({"add", "m", checkpoint / ""}, user), HasSubstr("admin_token"));
  EXPECT_THAT(model({"add", "m", elsewhere / ""}, admin), HasSubstr("add_from"));
  EXPECT_THAT(model({"add", "m", checkpoint / ""}, admin), HasSubstr("Added"));
  EXPECT_THAT(model({"pull", "m"}, admin), HasSubstr("is ready"));
  EXPECT_THAT(model({"list"}, user), ContainsRegex("\nm +chronos-bolt"));
  EXPECT_THAT(model({"remove", "m"}, admin), HasSubstr("Removed"));
}

TEST_F(ModelCommands, ManyAtOnceLoseNothingAndOneIdGoesToOne) {
  std::array<TempFolder, 4> sources;
  for (size_t i = 0; i < sources.size(); ++i)
    write_random_model(small_config("timer"), sources[i], {.seed = i});
  std::deque<RunningCommand> commands;
  for (size_t i = 0; i < sources.size(); ++i) {
    for (const std::string& id : {formatted("own{}", i), formatted("shared")}) {
      commands.emplace_back(std::vector<std::string>{"model", "add", id, sources[i] / ""});
    }
  }
  int added = 0;
  for (RunningCommand& command : commands) added += command.wait().exit_code == 0 ? 1 : 0;
  EXPECT_EQ(added, 5);
  EXPECT_EQ(whole_models().size(), 5);
}

TEST_F(ModelCommands, AKillAtAnyMomentLeavesTheCatalogueWhole) {
  write_random_model(small_config("bolt"), checkpoint);
  home.folder().write("ainode.toml", formatted("[models]\nadd_from = ['{}']\n", checkpoint / ""));
  const Clock::time_point start = Clock::now();
  model({"add", "earlier", checkpoint / ""});
  const Clock::duration whole = Clock::now() - start;
  constexpr int kTrials = 60;
  bool is_added = false;
  std::set<bool> outcomes;
  for (int trial = 0; trial < kTrials; ++trial) {
    // Every other time it is the node that does it, and is killed.
    const int node = trial % 2 == 1 ? home.status().pid : 0;
    std::vector<std::string> arguments = {"model", is_added ? "remove" : "add", "m"};
    if (!is_added) arguments.push_back(checkpoint / "");
    const std::string address = node == 0 ? "" : home.endpoint().address.to_string();
    // LeakSanitizer begins a report if it is killed during its check at exit.
    RunningCommand command(arguments, {"AINODE_ADDRESS=" + address, "LSAN_OPTIONS=detect_leaks=0"});
    std::this_thread::sleep_for(whole * 2 * (trial * 37 % kTrials) / kTrials);
    // One is spared, in case the machine has grown slower since `whole` was measured.
    if (trial != kTrials / 2) kill(node == 0 ? command.pid() : node, SIGKILL);
    command.wait();
    ASSERT_TRUE(eventually([&] { return node == 0 || !is_alive(node); }));
    const std::set<std::string> ids = whole_models();
    ASSERT_TRUE(ids.contains("earlier"));
    outcomes.insert(std::exchange(is_added, ids.contains("m")) == is_added);
  }
  EXPECT_EQ(outcomes.size(), 2) << "some should have got through, and some not";
  model({"remove", "earlier"});
  EXPECT_TRUE(std::filesystem::is_empty(home.folder() / "models/.drafts"));
}

}  // namespace
}  // namespace ainode::test
