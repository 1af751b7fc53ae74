// Adding LoRA adapters. tests/worker/models/fine_tuned_test.cc checks the merged weights'
// forecasts.

#include <filesystem>

#include "ainode/common/base/packed.h"
#include "ainode/node/registry/lora_config.h"
#include "ainode/node/registry/sha256.h"
#include "ainode/node/registry/sources.h"
#include "tests/support/mock_hub.h"
#include "tests/support/random_model.h"
#include "tests/support/weights.h"

namespace ainode::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

constexpr std::string_view kAdaptedLayer = "encoder.block.0.layer.0.self_attention.q";
const std::string kAdapterCommit(40, 'b');
const std::string kBaseCommit(40, 'c');

TensorShape in_adapter(std::string_view ending, std::vector<int64_t> dimensions,
                       std::string_view module = kAdaptedLayer) {
  return {formatted("base_model.model.{}.{}", module, ending), std::move(dimensions)};
}

struct AdapterTest : testing::Test {
  AdapterTest() {
    write_random_model(small_config("chronos2"), base, {"BF16", /*shards=*/2});
    setenv("no_proxy", "*", 1);
    sources.hub.offline = true;
  }

  void write_adapter() const {
    adapter.write("adapter_config.json", config.dump());
    adapter.write("adapter_model.safetensors", random_safetensors(tensors));
  }
  CatalogueEntry add_from(const std::string& source, const std::string& given_base = "",
                          const std::string& id = "m") const {
    return sources.add({id, source, given_base, allowed}, [](const auto& /*progress*/) {});
  }
  CatalogueEntry add(const std::string& given_base = "") const {
    write_adapter();
    return add_from(adapter / "", given_base);
  }
  std::string error(const std::string& given_base = "") const {
    return error_of([&] { add(given_base); });
  }

  // The files of `folder`, as a hub has them.
  static MockHub::Behaviour published(const TempFolder& folder, const std::string& config_file,
                                      const std::string& weights_file, const std::string& commit,
                                      const json& card) {
    const json listing = {
        {"sha", commit},
        {"cardData", card},
        {"siblings", {{{"rfilename", config_file}}, {{"rfilename", weights_file}}}}};
    const std::string weights = read_file(folder / weights_file, INT32_MAX);
    return {.content = weights,
            .digest = sha256_of(weights),
            .pages = {{"/revision/", listing.dump()},
                      {"/" + config_file, read_file(folder / config_file)}}};
  }

  TempFolder home;
  TempFolder base;
  TempFolder adapter;
  json config = {
      {"peft_type", "LORA"}, {"r", 2}, {"lora_alpha", 4}, {"base_model_name_or_path", base / ""}};
  std::vector<TensorShape> tensors = {in_adapter("lora_A.weight", {2, 128}),
                                      in_adapter("lora_B.weight", {128, 2})};
  Sources sources{Catalogue(home / "models"), {.cache_folder = home / "hub"}};
  Sources::Folders allowed;
};

TEST_F(AdapterTest, TheMergedModelNeedsNeitherSourceAndAddingItAgainRepairsIt) {
  base.write("README.md", "---\nlicense: mit\n---\n");
  const CatalogueEntry entry = add();
  EXPECT_EQ(entry.licence + entry.traits.family, "mitchronos-2");
  fs::resize_file(home / "models/m/model.safetensors", 100);
  EXPECT_EQ(add().revision, entry.revision);
  adapter.write("README.md", "---\nlicense: other\n---\n");
  EXPECT_EQ(add_from(adapter / "", "", "second").licence, "mit AND other");
  config["lora_alpha"] = 5;
  EXPECT_THAT(error(), HasSubstr("ainode model remove m"));

  fs::remove_all(base / "");
  fs::remove_all(adapter / "");
  EXPECT_EQ(sources.bring(sources.catalogue.find("m"), {}).revision, entry.revision);
  EXPECT_TRUE(fs::is_empty(home / "models/.drafts"));
}

TEST_F(AdapterTest, ASettingThatCannotBeMergedIsNamed) {
  const json usual = config;
  for (const auto& [key, value] :
       std::vector<std::pair<std::string, json>>{{"peft_type", "IA3"},
                                                 {"init_lora_weights", "pissa_niter_4"},
                                                 {"init_lora_weights", "olora"},
                                                 {"init_lora_weights", "loftq"},
                                                 {"fan_in_fan_out", true},
                                                 {"layer_replication", {{0, 2}}},
                                                 {"alora_invocation_tokens", {1}},
                                                 {"trainable_token_indices", {1}},
                                                 {"target_parameters", {"weight"}},
                                                 {"use_qalora", true},
                                                 {"use_bdlora", {{"nblocks", 2}}},
                                                 {"kasa_config", {{"beta", 1}}},
                                                 {"a_later_switch", 1},
                                                 {"r", 0},
                                                 {"use_dora", "yes"},
                                                 {"rank_pattern", {{"(?=q)q", 2}}},
                                                 {"alpha_pattern", {{"q", "two"}}}}) {
    config = usual;
    config[key] = value;
    EXPECT_THAT(error(),
                AllOf(HasSubstr("adapter_config.json"), HasSubstr(formatted("'{}'", key))));
  }
  EXPECT_FALSE(sources.catalogue.has_added("m"));
  config = usual;
  config.update(
      {{"a_later_switch", false}, {"a_later_config", nullptr}, {"init_lora_weights", "Gaussian"}});
  EXPECT_EQ(error(), "(no error)");
}

TEST_F(AdapterTest, ATensorThatIsMissingMisshapenOrLeftOverIsNamed) {
  const std::vector<TensorShape> usual = tensors;
  for (const auto& [extra, expected] : std::vector<std::pair<TensorShape, std::string>>{
           {in_adapter("lora_magnitude_vector", {128}),
            "q.lora_magnitude_vector', which ainode cannot"},
           {in_adapter("lora_embedding_A", {2, 2}, "shared"),
            "shared.lora_embedding_A', which ainode cannot"},
           {in_adapter("lora_A.weight", {2, 128}, "elsewhere"), "no linear layer 'elsewhere'"},
           {in_adapter("lora_A.weight", {2, 128}, "encoder.final_layer_norm"), "no linear layer"},
           {in_adapter("lora_A.weight", {2, 128}, "encoder.block.1.layer.2.mlp.wi"),
            "lacks the tensor 'base_model.model.encoder.block.1.layer.2.mlp.wi.lora_B.weight'"},
           {in_adapter("weight", {3, 128}, "shared"), "shared.weight': 'shape' must be [2,128]"}}) {
    tensors = usual;
    tensors.push_back(extra);
    EXPECT_THAT(error(), HasSubstr(expected));
  }
  tensors = usual;
  for (const auto& [change, expected] : std::vector<std::pair<json, std::string>>{
           {{{"r", 3}}, "q.lora_A.weight': 'shape' must be [3,128]"},
           {{{"r", 2}, {"use_dora", true}}, "lora_magnitude_vector', which the adapter's config"},
           {{{"lora_bias", true}}, "false with use_dora"}}) {
    config.update(change);
    EXPECT_THAT(error(), HasSubstr(expected));
  }
  config["use_dora"] = false;
  tensors.push_back(in_adapter("lora_B.bias", {128}));
  EXPECT_THAT(error(), HasSubstr("has no bias"));
  tensors.clear();
  EXPECT_THAT(error(), HasSubstr("changes no tensor"));

  std::string bytes = random_safetensors(usual);
  adapter.write("adapter_model.safetensors",
                bytes.replace(bytes.size() - 4, 4, pack(std::vector{NAN})));
  EXPECT_THAT(error_of([&] { add_from(adapter / ""); }), HasSubstr("lora_B.weight' holds NaN"));
  fs::rename(adapter / "adapter_model.safetensors", adapter / "adapter_model.bin");
  EXPECT_THAT(error_of([&] { add_from(adapter / ""); }), HasSubstr("safe_serialization=True"));
  EXPECT_FALSE(sources.catalogue.has_added("m"));
}

TEST_F(AdapterTest, FactorsOfALayerThatNoForecastReadsArePassedOverEvenOnAMergedBase) {
  std::vector<TensorShape> all = write_random_model(small_config("chronos2"), base).spec->tensors();
  all.push_back({"text.projector.weight", {128, 128}});
  base.write(kWeightsFile, random_safetensors(all, {"BF16"}));
  const std::string revision = add().revision;
  tensors.push_back(in_adapter("lora_A.weight", {2, 128}, "text.projector"));
  EXPECT_EQ(add().revision, revision);
  EXPECT_NE(add_from(adapter / "", "m", "twice").revision, revision);
}

TEST_F(AdapterTest, ABaseThatCannotBeFoundCanBeGivenAsAFolderOrAnId) {
  const std::string revision = add().revision;
  for (const auto& [name, expected] : std::vector<std::pair<json, std::string>>{
           {nullptr, "name it with --base"},
           {"/on/another/machine", "'/on/another/machine', is neither on the hub nor a folder"},
           {"owner/private", "HF_HUB_OFFLINE"},
           {"autogluon/chronos-2", "`--base chronos-2`"},
           {"s3://autogluon/chronos-2", "`--base chronos-2`"},
           {"/home/me/.cache/chronos/autogluon/chronos-2", "`--base chronos-2`"}}) {
    config["base_model_name_or_path"] = name;
    EXPECT_THAT(error(), AllOf(HasSubstr(expected), HasSubstr("--base")));
  }
  EXPECT_EQ(add(base / "").revision, revision);
  add_from(base / "", "", "whole");
  EXPECT_EQ(add("whole").revision, revision);
  EXPECT_THAT(error("whol"), HasSubstr("the nearest is 'whole'"));
  EXPECT_THAT(error("ets"), HasSubstr("has no weights"));
  EXPECT_THAT(error(adapter / ""), HasSubstr("holds an adapter"));
  EXPECT_THAT(error_of([&] { add_from(base / "", "whole"); }), HasSubstr("leave out --base"));
}

TEST_F(AdapterTest, ABuiltInBaseHasItsPinnedRevisionUnlessAnotherIsNamed) {
  config["base_model_name_or_path"] = "amazon/chronos-2";
  EXPECT_THAT(error(), HasSubstr("--revision " + built_in_model("chronos-2").revision));
  config["revision"] = "v2";
  EXPECT_THAT(error(), HasSubstr("--revision v2"));
}

TEST_F(AdapterTest, TheBaseIsFetchedFromTheHubByItsNameOrItsPathInAnotherCache) {
  write_random_model(small_config("chronos2"), base);
  const std::string revision = add().revision;
  sources.catalogue.remove("m");
  const MockHub hub(
      published(base, "config.json", "model.safetensors", kBaseCommit, {{"license", "mit"}}));
  sources.hub = {.endpoint = hub.url(), .cache_folder = home / "hub"};
  for (const auto& [name, asked_for] : std::vector<std::pair<std::string, std::string>>{
           {"owner/name", "owner/name/revision/main "},
           {"/cache/hub/models--owner--name/snapshots/" + kBaseCommit,
            "owner/name/revision/" + kBaseCommit},
           {R"(C:\hub\models--owner--other\snapshots\)" + kBaseCommit,
            "owner/other/revision/" + kBaseCommit}}) {
    config["base_model_name_or_path"] = name;
    const CatalogueEntry entry = add();
    EXPECT_EQ(entry.revision + entry.licence, revision + "mit");
    EXPECT_THAT(hub.requests(), Contains(HasSubstr(asked_for)));
  }
  EXPECT_EQ(sources.catalogue.ids().size(), built_in_models().size() + 1);
}

// As AutoGluon's default base may be.
TEST_F(AdapterTest, ABaseWithTheFilesOfABuiltInModelIsNotDownloadedAgain) {
  const std::string id = "chronos-bolt-tiny";
  SKIP_WITHOUT_MODEL(id);
  const std::string folder = sources.spare_folders[id] = find_weights(id).value().folder;
  for (const char* name : {"config.json", "model.safetensors"})
    base.write(name, read_file(formatted("{}/{}", folder, name), INT32_MAX));
  const MockHub hub(published(base, "config.json", "model.safetensors", kBaseCommit, {}));
  sources.hub = {.endpoint = hub.url(), .cache_folder = home / "hub"};
  config["base_model_name_or_path"] = "owner/copy";
  const std::string_view layer = "encoder.block.0.layer.0.SelfAttention.q";
  tensors = {in_adapter("lora_A.weight", {2, 256}, layer),
             in_adapter("lora_B.weight", {256, 2}, layer)};
  EXPECT_EQ(add().licence, "apache-2.0");
  EXPECT_THAT(hub.requests(), Contains(testing::ContainsRegex("^HEAD [^ ]*model.safetensors")));
  EXPECT_THAT(hub.requests(),
              testing::Not(Contains(testing::ContainsRegex("^GET [^ ]*model.safetensors"))));
}

TEST_F(AdapterTest, AnAdapterOnTheHubIsStoredMergedAndCanBeAddedAgainOffline) {
  const std::string revision = add().revision;
  sources.catalogue.remove("m");
  const MockHub hub(published(adapter, "adapter_config.json", "adapter_model.safetensors",
                              kAdapterCommit, {{"license", "other"}}));
  sources.hub = {.endpoint = hub.url(), .cache_folder = home / "hub"};
  add_from("hf://owner/adapter");
  const CatalogueEntry entry = sources.catalogue.find("m");
  EXPECT_EQ(entry.kind, CatalogueEntry::Kind::kStored);
  EXPECT_EQ(entry.origin, "hf://owner/adapter@" + kAdapterCommit);
  EXPECT_EQ(entry.revision + entry.licence, revision + "other");
  sources.hub.offline = true;
  EXPECT_EQ(add_from(entry.origin).revision, revision);
}

TEST_F(AdapterTest, AFileThatEndsInZerosIsRefusedAsHalfCopied) {
  write_adapter();
  std::string bytes = read_file(adapter / "adapter_model.safetensors");
  std::fill(bytes.end() - 2 * 2 * 128 * sizeof(float), bytes.end(), '\0');
  adapter.write("adapter_model.safetensors", bytes);
  EXPECT_THAT(error_of([&] { add_from(adapter / ""); }), HasSubstr("copy the adapter again"));
}

TEST_F(AdapterTest, TheBaseMustLieWithinTheAllowedFoldersToo) {
  allowed = {{adapter / ""}};
  EXPECT_THAT(error(), HasSubstr("within the node's add_from"));
  EXPECT_THAT(error(base / ""), HasSubstr("add_from"));
  create_folders(adapter / "linked");
  for (const fs::directory_entry& file : fs::directory_iterator(base / ""))
    fs::create_symlink(file.path(), fs::path(adapter / "linked") / file.path().filename());
  EXPECT_THAT(error(adapter / "linked"), HasSubstr("add_from"));
  allowed->push_back(base / "");
  const std::string revision = add().revision;
  allowed.reset();
  EXPECT_EQ(add().revision, revision);
  EXPECT_TRUE(fs::is_empty(home / "models/.drafts"));
}

TEST_F(AdapterTest, AMergeThatIsCancelledLeavesNothing) {
  write_adapter();
  const Sources::OnProgress cancel = [](const std::optional<Progress>& progress) {
    if (progress && progress->activity.starts_with("merging") &&
        2 * progress->done_bytes > progress->total_bytes)
      fail(ErrorCode::kCancelled, "given up");
  };
  EXPECT_EQ(error_of([&] { sources.add({"m", adapter / ""}, cancel); }), "given up");
  EXPECT_FALSE(sources.catalogue.has_added("m"));
  EXPECT_TRUE(fs::is_empty(home / "models/.drafts"));
}

TEST(ModulePatterns, MatchAWholeNameOrItsEndAfterADot) {
  const std::string name = "encoder.block.11.attention.q";
  for (const char* pattern : {"q", "attention.q", "k|q", "^encoder.*", R"(block\.\d{2}\..*)",
                              "(?:at+ention).[kq]$", ".*?q"})
    EXPECT_TRUE(ModulePattern::parse(pattern).value().matches(name)) << pattern;
  for (const char* pattern : {"", "tention.q", "attention", "^block.*", R"(block\.\d\..*)", "[^q]"})
    EXPECT_FALSE(ModulePattern::parse(pattern).value().matches(name)) << pattern;
}

TEST(ModulePatterns, NoneTakesLongOrMeansSomethingElseThanInPython) {
  // With backtracking, each of these would outlast the test's time limit.
  for (const char* pattern : {"(a*)*b", "(a|aa)+b", "((.*)*)*(.*)*b"})
    EXPECT_FALSE(ModulePattern::parse(pattern).value().matches(std::string(200, 'a'))) << pattern;
  for (const std::string& pattern : std::vector<std::string>{
           "(", "[a", "k)|(q", "\\", R"((a)\1)", R"(\Aq)", "(?i)q", "(?!k).", "q*+", "q{,2}",
           "q{999}", "((q{9}){9}){9}", "[[:alpha:]]", "[]q]", std::string(100'000, '(')}) {
    EXPECT_FALSE(ModulePattern::parse(pattern)) << shorten(pattern, 20);
  }
  json many = {{"peft_type", "LORA"}, {"r", 2}, {"lora_alpha", 4}};
  for (int i = 0; i < 5000; ++i) many["rank_pattern"][formatted("layer.{}", i)] = 1;
  EXPECT_THAT(error_of([&] { LoraConfig(many.dump(), "config"); }),
              HasSubstr("'rank_pattern' must be at most"));
}

}  // namespace
}  // namespace ainode::test
