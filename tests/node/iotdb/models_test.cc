#include <filesystem>

#include "ainode/common/os/machine.h"
#include "tests/node/iotdb/iotdb_node.h"
#include "tests/support/other_user.h"
#include "tests/support/random_model.h"

namespace ainode::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Ne;
using testing::SizeIs;
using testing::StartsWith;

// It falls once and has a fraction, so that no floor hides what a model with random weights gives.
const std::string kBlock = [] {
  std::vector<double> values = ramp(200);
  values[0] = 2.5;
  return make_block(values);
}();

struct IotdbModels : IotdbNode {
  // "TYPE CATEGORY STATE"
  std::string show(const std::string& id) const {
    wire::ModelRequest request;
    request.__set_model_id(id);
    wire::ModelsReply reply;
    DataNode(address).client.showModels(reply, request);
    return reply.model_ids.empty() ? ""
                                   : formatted("{} {} {}", reply.types.at(id),
                                               reply.categories.at(id), reply.states.at(id));
  }

  std::string create(const std::string& id, const std::string& uri) const {
    wire::RegisterModelRequest request;
    request.model_id = id;
    request.uri = uri;
    wire::RegisterModelReply reply;
    DataNode(address).client.registerModel(reply, request);
    return DataNode::text_of(reply.status);
  }

  std::string drop(const std::string& id) const {
    wire::ModelRequest request;
    request.__set_model_id(id);
    wire::Status status;
    DataNode(address).client.deleteModel(status, request);
    return DataNode::text_of(status);
  }

  // Returns the folder, under the models folder of IoTDB's own AINode.
  std::string inherit(const std::string& place, const std::string& from) const {
    std::string folder = home.folder() / ("theirs/" + place);
    fs::create_directories(folder);
    for (const std::string_view name : {kConfigFile, kWeightsFile})
      fs::copy_file(formatted("{}/{}", from, name), formatted("{}/{}", folder, name));
    return folder;
  }

  void serve_offline(const std::string& config = "") {
    serve("models_dir = 'theirs'\n" + config,
          {"HF_HUB_OFFLINE=1", "HF_HUB_CACHE=" + (home.folder() / "hub")});
  }

  // As IoTDB's own AINode wants a copy of Chronos-2 described.
  static nlohmann::json custom_config() {
    nlohmann::json config = small_config("chronos2");
    config["model_type"] = "custom_t5";
    config["pipeline_cls"] = "pipeline_chronos2.Chronos2Pipeline";
    config["auto_map"] = {{"AutoConfig", "config.Chronos2CoreConfig"},
                          {"AutoModelForCausalLM", "model.Chronos2Model"}};
    return config;
  }

  TempFolder tuned;
  const std::string tuned_folder = write_random_model(custom_config(), tuned).folder;
};

TEST_F(IotdbModels, AModelIsCreatedLoadedUsedAndDropped) {
  serve(formatted("[models]\nadd_from = ['{}']", tuned_folder));
  DataNode data(address);
  EXPECT_EQ(create("mine", "file://" + tuned_folder), "200");
  EXPECT_EQ(show("mine"), "custom_t5 user_defined active");
  EXPECT_THAT(data.forecast("mine", kBlock, 4), SizeIs(4));
  data.expect_loaded("");
  EXPECT_EQ(data.load("mine", {"cpu"}), "200");
  EXPECT_EQ(data.load("holtwinters", {"cpu"}), "200");
  EXPECT_EQ(data.load("naive_forecaster", {"cpu"}), "200");
  data.expect_loaded(
      "cpu exponential_smoothing 1, cpu holtwinters 1, cpu mine 1, cpu naive_forecaster 1");
  EXPECT_EQ(data.unload("naive_forecaster", {"cpu"}), "200");
  // The classical methods share a pool, but load and unload one by one.
  EXPECT_EQ(data.load("arima", {"cpu"}), "200");
  EXPECT_EQ(data.unload("exponential_smoothing", {"cpu"}), "200");
  data.expect_loaded("cpu arima 1, cpu mine 1");
  EXPECT_EQ(data.unload("arima", {"cpu"}), "200");
  EXPECT_EQ(drop("mine"), "200");
  data.expect_loaded("");
  EXPECT_EQ(show("mine"), "");
  EXPECT_THAT(data.refusal("mine", kBlock, 4), StartsWith("1504"));
}

TEST_F(IotdbModels, ACpuInPartsIsStillOneDevice) {
  if (useful_threads(allowed_cores()) < 2) GTEST_SKIP() << "needs two cores";
  serve("[[device]]\nparts = 2");
  DataNode data(address);
  EXPECT_EQ(data.load("arima", {"cpu"}), "200");
  data.expect_loaded("cpu arima 1");
  EXPECT_EQ(data.unload("arima", {"cpu"}), "200");
  data.expect_loaded("");
}

TEST_F(IotdbModels, EachRefusalHasIotdbsCode) {
  serve_offline();
  DataNode data(address);
  EXPECT_THAT(create("mine", "file://" + tuned_folder),
              AllOf(StartsWith("1505"), HasSubstr("add_from")));
  EXPECT_THAT(create("mine", "hf://owner/name"), AllOf(StartsWith("1505"), HasSubstr("file:///")));
  EXPECT_THAT(create("timer_xl", "file://" + tuned_folder), StartsWith("1503"));
  EXPECT_THAT(drop("sundial"), StartsWith("1506"));
  EXPECT_THAT(drop("../theirs"), StartsWith("1504"));
  EXPECT_THAT(data.load("arima", {"0"}), StartsWith("1508"));
  EXPECT_THAT(data.load("chronos2", {"cpu"}),
              AllOf(StartsWith("1509"), HasSubstr("HF_HUB_OFFLINE")));
  EXPECT_EQ(show("chronos2"), "t5 builtin inactive");
  EXPECT_EQ(show("timesfm_2_5"), "timesfm builtin inactive");
  wire::Status status;
  data.client.createTuningTask(status, {});
  EXPECT_THAT(DataNode::text_of(status),
              AllOf(StartsWith("1505"), HasSubstr("does not fine-tune")));
}

TEST_F(IotdbModels, BuiltInWeightsOfIotdbsOwnAiNodeAreUsed) {
  SKIP_WITHOUT_MODEL(kSmallModel);
  inherit("builtin/chronos_bolt_tiny", find_weights(kSmallModel).value_or(LocalModel()).folder);
  const TempFolder timer;
  inherit("builtin/timer_xl", write_random_model(small_config("timer"), timer).folder);
  inherit("builtin/chronos2", tuned_folder);
  serve_offline();
  DataNode data(address);
  EXPECT_EQ(show("chronos_bolt_tiny"), "t5 builtin active");
  EXPECT_THAT(data.forecast("chronos_bolt_tiny", kBlock, 4), SizeIs(4));
  EXPECT_THAT(data.forecast("timer_xl", kBlock, 4),
              Ne(data.forecast("timer_xl", kBlock, 4, {{"revin", "false"}})));
  EXPECT_THAT(data.refusal("timer_xl", kBlock, 4, {{"quantile", "0.9"}}), HasSubstr("no quantile"));
  EXPECT_EQ(show("timer_xl"), "timer builtin active");
  EXPECT_THAT(drop("timer_xl"), StartsWith("1506"));
  // Other weights do not pass for those of a pinned model.
  EXPECT_THAT(data.refusal("chronos2", kBlock, 4), HasSubstr("no intact copy"));
}

TEST_F(IotdbModels, ItsUserDefinedModelsAreUsedIfTheyAreOfAKnownFamily) {
  const std::string known = inherit("user_defined/known", tuned_folder);
  replace_file(inherit("user_defined/coded", tuned_folder) + "/config.json",
               R"({"model_type": "mantis", "hub_mixin_cls": "m.Mantis"})");
  serve_offline();
  EXPECT_EQ(show("known"), "custom_t5 user_defined active");
  EXPECT_THAT(DataNode(address).forecast("known", kBlock, 4), SizeIs(4));
  EXPECT_EQ(show("coded"), "mantis user_defined inactive");
  EXPECT_THAT(DataNode(address).refusal("coded", kBlock, 4), HasSubstr("runs no code"));
  for (const char* id : {"known", "coded"}) {
    EXPECT_EQ(drop(id), "200");
    EXPECT_EQ(show(id), "");
  }
  EXPECT_TRUE(file_size(formatted("{}/{}", known, kWeightsFile))) << "the original is the user's";
  EXPECT_FALSE(fs::exists(home.folder() / "models/known"));
  run_ainode({"stop"});
  serve_offline();
  EXPECT_EQ(show("known"), "");
}

TEST_F(IotdbModels, UnderIotdbsOwnFileModelsComeOnlyFromItsModelsFolder) {
  serve_file(home.folder().write(
      "iotdb-ainode.properties",
      formatted("ain_rpc_port={}\nain_models_dir=theirs\nain_seed_config_node={}\n", address.port,
                reserve_address())));
  EXPECT_THAT(create("mine", "file://" + tuned_folder),
              AllOf(StartsWith("1505"), HasSubstr("add_from")));
  EXPECT_EQ(create("mine", "file://" + inherit("incoming/mine", tuned_folder)), "200");
}

TEST_F(IotdbModels, AnotherUserOfTheMachineMayOnlyForecastUnlessNamed) {
  SKIP_WITHOUT_OTHER_USER();
  inherit("user_defined/mine", tuned_folder);
  serve_offline();
  const auto stop = [&] {
    wire::Status status;
    DataNode(address).client.stopAINode(status);
    return DataNode::text_of(status);
  };
  for (const std::function<std::string()>& statement : std::vector<std::function<std::string()>>{
           [&] { return drop("mine"); }, [&] { return create("new", "file://" + tuned_folder); },
           [&] { return DataNode(address).load("mine", {"cpu"}); },
           [&] { return DataNode(address).unload("mine", {"cpu"}); }, stop}) {
    EXPECT_THAT(as_other_user(statement), HasSubstr("may only forecast"));
  }
  EXPECT_EQ(as_other_user([&] { return DataNode(address).refusal("mine", kBlock, 4); }), "200");
  run_ainode({"stop"});
  serve_offline("user = 'nobody'");
  EXPECT_EQ(as_other_user([&] { return drop("mine"); }), "200");
}

TEST_F(IotdbModels, AUserDefinedModelIsCopiedAgainOnlyIfItWasReplaced) {
  const auto forecast_and_stop = [&] {
    serve_offline();
    std::vector<double> values = DataNode(address).forecast("mine", kBlock, 4);
    EXPECT_EQ(run_ainode({"stop"}).exit_code, 0);
    return values;
  };
  const std::string folder = inherit("user_defined/mine", tuned_folder);
  const std::vector<double> first = forecast_and_stop();
  EXPECT_EQ(forecast_and_stop(), first);
  EXPECT_FALSE(has_logged("copied the model"));

  fs::remove_all(folder);
  const TempFolder other;
  inherit("user_defined/mine",
          write_random_model(small_config("chronos2"), other, {.seed = 1}).folder);
  const std::vector<double> second = forecast_and_stop();
  EXPECT_THAT(second, AllOf(SizeIs(4), Ne(first)));
  fs::remove_all(folder);
  EXPECT_EQ(forecast_and_stop(), second);
}

TEST_F(IotdbModels, NoBuiltInModelAnswersForAUsersModelOfTheSameId) {
  for (const char* id : {"theta", "seasonal_naive"})
    inherit(formatted("user_defined/{}", id), tuned_folder);
  serve_offline();
  DataNode data(address);
  EXPECT_THAT(data.forecast("seasonal_naive", kBlock, 1), Ne(std::vector{200.0}));
  EXPECT_EQ(show("seasonal_naive"), "custom_t5 user_defined active");
  EXPECT_THAT(data.refusal("theta", kBlock, 1), HasSubstr("rename the folder"));
  EXPECT_EQ(show("theta"), "custom_t5 user_defined inactive");
  EXPECT_EQ(drop("theta"), "200");
  EXPECT_EQ(show("theta"), "sktime builtin active");
}

}  // namespace
}  // namespace ainode::test
