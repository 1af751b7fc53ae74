#include <sys/resource.h>

#include <csignal>
#include <filesystem>

#include "ainode/node/jobs/job_table.h"
#include "ainode/node/registry/model_info.h"
#include "ainode/node/registry/sha256.h"
#include "tests/support/mock_hub.h"
#include "tests/support/random_model.h"

namespace ainode::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

const Sources::OnProgress kUnwatched = [](const std::optional<Progress>&) {};
const std::string kCommit(40, 'a');

struct CatalogueTest : testing::Test {
  CatalogueTest() {
    write_random_model(small_config("bolt"), checkpoint);
    setenv("no_proxy", "*", 1);
  }

  CatalogueEntry add(const std::string& id, const std::string& source) const {
    return sources.add({.id = id, .source = source, .allowed_folders = allowed}, kUnwatched);
  }
  std::string error_adding(const std::string& id, const std::string& source) const {
    return error_of([&] { add(id, source); });
  }
  LocalModel bring(const std::string& id) const {
    return sources.bring(sources.catalogue.find(id), kUnwatched);
  }

  ModelInfo listed(const std::string& id) const {
    const std::vector<ModelInfo> models = describe_models(sources);
    return *std::ranges::find(models, id, [](const ModelInfo& model) { return model.entry.id; });
  }

  // The checkpoint, as a hub has it.
  MockHub::Behaviour published(const std::string& weights_name = "model.safetensors") const {
    const nlohmann::json listing = {
        {"sha", kCommit},
        {"cardData", {{"license", "mit"}}},
        {"siblings", {{{"rfilename", "config.json"}}, {{"rfilename", weights_name}}}}};
    const std::string weights = read_file(checkpoint / kWeightsFile, INT32_MAX);
    return {.content = weights,
            .digest = sha256_of(weights),
            .pages = {{"/revision/", listing.dump()},
                      {"/config.json", read_file(checkpoint / kConfigFile)}}};
  }

  TempFolder home;
  TempFolder checkpoint;
  Sources sources{Catalogue(home / "models"), {.cache_folder = home / "hub"}};
  std::optional<std::vector<std::string>> allowed;
};

TEST_F(CatalogueTest, AModelOutlivesItsSourceAndTakesItsFamilyFromItsConfig) {
  create_folders(checkpoint / ".git");
  checkpoint.write("README.md", "---\nlicense: mit\n---\nlicense: none\n");
  const CatalogueEntry entry = add("my-timer", checkpoint / "");
  EXPECT_EQ(entry.licence, "mit");
  fs::remove(checkpoint / kWeightsFile);
  EXPECT_EQ(bring(entry.label().substr(0, 16)).spec->family, "chronos-bolt");
  sources.catalogue.remove("my-timer");
  EXPECT_THAT(error_of([&] { bring("my-timer"); }), HasSubstr("unknown model"));
  EXPECT_TRUE(fs::is_empty(home / "models/.drafts"));
}

TEST_F(CatalogueTest, AnIdIsPlainAndKeepsItsModel) {
  const std::string revision = add("m", checkpoint / "").revision;
  EXPECT_EQ(add("m", checkpoint / "").revision, revision);
  home.write("models/m/config.json", "{}");
  add("m", checkpoint / "");
  EXPECT_EQ(bring("m").revision, revision) << "adding it again should mend it";
  write_random_model(small_config("bolt"), checkpoint, {.seed = 1});
  EXPECT_THAT(error_adding("m", checkpoint / ""), HasSubstr("ainode model remove m"));
  EXPECT_EQ(bring("m").revision, revision);
  for (const char* id : {"", "../m", "a@b", ".drafts"})
    EXPECT_THAT(error_adding(id, checkpoint / ""), HasSubstr("is not an id"));
  EXPECT_THAT(error_adding("ets", checkpoint / ""), HasSubstr("built-in"));
  EXPECT_THAT(error_of([&] { sources.catalogue.remove("ets"); }), HasSubstr("built in"));
}

// This text must stay readable for good.
TEST_F(CatalogueTest, FormatOneOpensAndALaterOneOrDamageHarmsNoOtherModel) {
  const std::string first = formatted(
      R"({{"format": 1, "copied_from": "/a", "revision": "0123456789abcdef", "licence": "",
    "family": "sundial", "output": "samples", "max_context": 2880, "covariates": false, "weight_bytes": 8,
    "files": {{"config.json": {{"size_bytes": 2, "sha256": "{}"}}}}}})",
      sha256_of("{}"));
  for (const auto& [id, text] :
       {std::pair("ets", first), {"later", R"({"format": 2})"}, {"torn", first.substr(0, 90)}}) {
    create_folders(home / formatted("models/{}", id));
    home.write(formatted("models/{}/entry.json", id), text);
  }
  const CatalogueEntry entry = sources.catalogue.find("ets");
  EXPECT_EQ(nlohmann::json::parse(format_entry(entry)), nlohmann::json::parse(first));
  EXPECT_THAT(error_of([&] { bring("ets"); }), HasSubstr("config.json is missing or has changed"));
  EXPECT_THAT(error_of([&] { bring("later"); }), HasSubstr("a later version"));
  EXPECT_THAT(error_of([&] { bring("torn"); }), HasSubstr("is damaged"));
  EXPECT_EQ(describe_models(sources).back().state, "damaged");
  add("m", checkpoint / "");
  sources.catalogue.remove("torn");
  EXPECT_EQ(bring("m").id, "m");
}

TEST_F(CatalogueTest, AWriteThatFindsNoRoomLeavesItAsItWas) {
  add("earlier", checkpoint / "");
  const MockHub hub(published());
  sources.hub.endpoint = hub.url();
  add("cached", "hf://owner/name");
  const std::vector<std::string> before = sources.catalogue.ids();
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit original{};
  getrlimit(RLIMIT_FSIZE, &original);
  // In the copy's first file and its second, and in the entry.
  for (const auto& [bytes, source] :
       {std::pair(0, checkpoint / ""), {100'000, checkpoint / ""}, {50, "hf://owner/name"}}) {
    const rlimit tight{static_cast<rlim_t>(bytes), original.rlim_max};
    setrlimit(RLIMIT_FSIZE, &tight);
    const std::string error = error_adding("m", source);
    setrlimit(RLIMIT_FSIZE, &original);
    EXPECT_THAT(error, HasSubstr("cannot write"));
    EXPECT_EQ(sources.catalogue.ids(), before);
    EXPECT_TRUE(fs::is_empty(home / "models/.drafts"));
  }
  EXPECT_EQ(bring("earlier").id, "earlier");
}

TEST_F(CatalogueTest, OnlyAllowedFoldersAreReadWhereThereIsAList) {
  create_folders(home / "shared/linked");
  fs::create_directory_symlink(checkpoint / "", home / "shared/link");
  for (const std::string_view name : {kConfigFile, kWeightsFile}) {
    fs::create_symlink(checkpoint / name, home / formatted("shared/linked/{}", name));
  }
  allowed = {{home / "shared"}};
  for (const std::string& source :
       {checkpoint / "", home / "shared/..", home / "shared-not", home / "shared/link",
        home / "shared/linked", std::string("shared")}) {
    EXPECT_THAT(error_adding("m", source), HasSubstr("add_from")) << source;
  }
  allowed->push_back(checkpoint / "");
  EXPECT_EQ(add("m", home / "shared/linked").id, "m");
}

TEST_F(CatalogueTest, ADownloadThatIsCutResumesAndIsPinned) {
  MockHub::Behaviour behaviour = published();
  behaviour.bytes_per_reply = behaviour.content.size() / 2;
  // The listing, the config, the digest, the config again and half of the weights.
  behaviour.replies = 5;
  const MockHub failing(behaviour);
  sources.hub.endpoint = failing.url();
  EXPECT_THAT(error_adding("m", "hf://owner/name@refs/pr/1"), HasSubstr("503"));
  EXPECT_THAT(failing.requests().at(0),
              HasSubstr("/api/models/owner/name/revision/refs%2Fpr%2F1 "));
  EXPECT_FALSE(sources.catalogue.has_added("m"));

  const MockHub hub(published());
  sources.hub.endpoint = hub.url();
  const CatalogueEntry entry = add("m", "hf://owner/name@refs/pr/1");
  EXPECT_EQ(entry.label() + entry.licence, "m@" + kCommit + "mit");
  EXPECT_THAT(hub.requests(),
              Contains(HasSubstr(formatted("Range: bytes={}-", behaviour.bytes_per_reply))));
  // The cache may be emptied, since the entry says how to fill it again.
  fs::remove_all(home / "hub");
  EXPECT_EQ(describe_models(sources).back().state, "absent");
  EXPECT_EQ(bring("m").revision, kCommit);
}

TEST_F(CatalogueTest, AWrongChecksumOrAPickleOnTheHubIsRefused) {
  MockHub::Behaviour behaviour = published();
  behaviour.content.back() ^= 1;
  const MockHub corrupt(behaviour);
  sources.hub.endpoint = corrupt.url();
  EXPECT_THAT(error_adding("m", "hf://owner/name"),
              AllOf(HasSubstr("SHA-256"), HasSubstr("discarded")));
  const MockHub pickled(published("pytorch_model.bin"));
  sources.hub.endpoint = pickled.url();
  EXPECT_THAT(error_adding("m", "hf://owner/name"), HasSubstr("is a pickle"));
  EXPECT_EQ(pickled.requests().size(), 1);
  EXPECT_THAT(error_adding("m", "hf://owner/../name"), HasSubstr("is not hf://owner/name"));
  EXPECT_FALSE(sources.catalogue.has_added("m"));
}

TEST_F(CatalogueTest, ABuiltInModelWithNoRevisionIsPinnedByItsFirstUseAlsoOffline) {
  write_random_model(small_config("timer"), checkpoint);
  sources.hub.offline = true;
  EXPECT_THAT(error_of([&] { bring("timer"); }), HasSubstr("hf download thuml/timer-base-84m"));
  const std::string repository = "hub/models--thuml--timer-base-84m";
  for (const char* name : {"/refs", "/snapshots"}) create_folders(home / (repository + name));
  home.write(repository + "/refs/main", kCommit);
  fs::copy(checkpoint / "", home / formatted("{}/snapshots/{}", repository, kCommit));
  EXPECT_EQ(bring("timer").revision, kCommit);
  EXPECT_EQ(sources.catalogue.find("timer@main").revision, kCommit);
}

TEST_F(CatalogueTest, PinningReplacesWhatWasGuessedAndTheModelStaysUnchecked) {
  const LocalModel real = write_random_model(small_config("chronos2"), checkpoint);
  const MockHub hub(published());
  sources.hub.endpoint = hub.url();
  const CatalogueEntry guessed = sources.catalogue.find("chronos-2-small");
  EXPECT_FALSE(is_checked(guessed));
  ASSERT_NE(guessed.traits.context_limit, real.spec->context_limit);

  EXPECT_EQ(bring("chronos-2-small").revision, kCommit);
  EXPECT_THAT(hub.requests().at(0), HasSubstr("/autogluon/chronos-2-small/revision/main "));
  const ModelInfo pinned = listed("chronos-2-small");
  EXPECT_TRUE(pinned.is_built_in);
  EXPECT_EQ(pinned.entry.licence, "mit");
  EXPECT_EQ(pinned.entry.traits.context_limit, real.spec->context_limit);
  EXPECT_EQ(pinned.entry.traits.weight_bytes, real.spec->weight_bytes());
  EXPECT_FALSE(is_checked(pinned.entry));
  EXPECT_THAT(pinned.note, HasSubstr("ainode model check chronos-2-small"));

  EXPECT_FALSE(is_checked(add("alias", "hf://autogluon/chronos-2-small")));
  EXPECT_TRUE(is_checked(add("tuned", checkpoint / "")));
}

TEST_F(CatalogueTest, AModelWhoseIdHasBecomeBuiltInCanBeRepairedAndRemoved) {
  const std::string id = "chronos-2-small";
  const std::string revision = add("earlier", checkpoint / "").revision;
  fs::rename(home / "models/earlier", home / ("models/" + id));
  EXPECT_FALSE(listed(id).is_built_in);
  EXPECT_EQ(listed(id).note, "");
  home.write(formatted("models/{}/config.json", id), "{}");
  EXPECT_EQ(listed(id).state, "damaged");
  add(id, checkpoint / "");
  EXPECT_EQ(bring(id).revision, revision);

  write_random_model(small_config("bolt"), checkpoint, {.seed = 1});
  EXPECT_THAT(error_adding(id, checkpoint / ""), testing::EndsWith("choose another id"));
  EXPECT_EQ(bring(id).revision, revision);
  sources.catalogue.remove(id);
  EXPECT_TRUE(listed(id).is_built_in);
  EXPECT_THAT(error_adding(id, checkpoint / ""), HasSubstr("built-in"));
}

TEST(BuiltInModels, NoUncheckedOneIsTheDefaultOrAPartOfAuto) {
  EXPECT_TRUE(is_checked(built_in_model(JobTableOptions().default_model)));
  for (const std::string_view id : kAutoMembers) EXPECT_TRUE(is_checked(built_in_model(id))) << id;
}

}  // namespace
}  // namespace ainode::test
