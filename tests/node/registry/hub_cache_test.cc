#include "ainode/node/registry/hub_cache.h"

#include <fcntl.h>

#include <filesystem>
#include <future>

#include "ainode/common/base/clock.h"
#include "ainode/node/registry/sha256.h"
#include "tests/support/files.h"
#include "tests/support/mock_hub.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

struct HubCacheTest : testing::Test {
  HubCacheTest() {
    for (int i = 0; content.size() < 1000; ++i) content += formatted("{},", i);
    content.resize(1000);
    entry.files = {{"weights", 1000, sha256_of(content)}};
    setenv("no_proxy", "*", 1);
  }

  std::string fetch(const std::string& url) {
    options.endpoint = url;
    return fetch_from_hub(entry, options, [&](int64_t bytes) { reported_bytes = bytes; });
  }
  std::string fetched_content(const MockHub& hub) {
    return read_file(fetch(hub.url()) + "/weights");
  }

  TempFolder folder;
  std::string content;
  CatalogueEntry entry{.id = "m", .origin = "owner/m", .revision = "abc"};
  HubOptions options{.cache_folder = folder / "hub"};
  int64_t reported_bytes = 0;
};

TEST(Sha256, MatchesThePublishedVector) {
  const TempFolder folder;
  EXPECT_EQ(describe_file(folder.write("abc", "abc")).sha256,
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST_F(HubCacheTest, DownloadsThePinnedRevisionOnce) {
  const MockHub hub({content});
  options.token = "secret";
  EXPECT_EQ(fetched_content(hub), content);
  EXPECT_EQ(fetch(hub.url()), folder / "hub/models--owner--m/snapshots/abc");
  EXPECT_EQ(reported_bytes, 1000);
  EXPECT_THAT(hub.requests(), ElementsAre(AllOf(HasSubstr("GET /owner/m/resolve/abc/weights "),
                                                HasSubstr("Bearer secret"))));
}

TEST_F(HubCacheTest, ResumesABrokenTransfer) {
  const MockHub hub({.content = content, .bytes_per_reply = 400});
  EXPECT_EQ(fetched_content(hub), content);
  EXPECT_THAT(hub.requests(), ElementsAre(Not(HasSubstr("Range")), HasSubstr("bytes=400-"),
                                          HasSubstr("bytes=800-")));
}

TEST_F(HubCacheTest, ABusyHubIsAskedAgainWhenItSays) {
  const MockHub hub({.content = content,
                     .refusals = {"503 Away", "429 Slow down\r\nRateLimit: \"api\";r=0;t=1",
                                  "429 Slow down\r\nRetry-After: 0"}});
  const Clock::time_point start = Clock::now();
  EXPECT_EQ(fetched_content(hub), content);
  EXPECT_GE(seconds_since(start), 2);
  EXPECT_THAT(hub.requests(), SizeIs(4));
}

TEST_F(HubCacheTest, ARefusalThatWillNotPassSoonIsNotRepeated) {
  for (const char* refusal : {"404 Not found", "429 Slow down\r\nRetry-After: 3600"}) {
    const MockHub hub({.content = content, .refusals = {refusal}});
    EXPECT_THAT(error_of([&] { fetch(hub.url()); }), HasSubstr(std::string(refusal, 3)));
  }
}

TEST_F(HubCacheTest, TheTokenOfALoginIsReadForEachRequest) {
  for (const char* variable : {"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH"})
    unsetenv(variable);
  setenv("HF_HOME", (folder / "").c_str(), 1);
  const HubOptions logged_in = HubOptions::from_environment();
  EXPECT_EQ(logged_in.target("").token, "");
  folder.write("token", "from-a-login\n");
  EXPECT_EQ(logged_in.target("").token, "from-a-login");
  setenv("HF_TOKEN", "given", 1);
  EXPECT_EQ(HubOptions::from_environment().target("").token, "given");
  setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", 1);
  EXPECT_EQ(HubOptions::from_environment().target("").token, "");
}

TEST_F(HubCacheTest, ARefKeepsTheSnapshotInUseFromBeingPruned) {
  const std::string repository = folder / "hub/models--owner--m";
  entry.revision = std::string(40, 'a');
  fetched_content(MockHub({content}));
  EXPECT_EQ(read_file(formatted("{}/refs/ainode/{}", repository, entry.revision)), entry.revision);

  const std::string later(40, 'b');
  std::filesystem::rename(repository + "/snapshots/" + entry.revision,
                          repository + "/snapshots/" + later);
  fetch("");
  EXPECT_EQ(read_file(formatted("{}/refs/ainode/{}", repository, later)), later);
}

TEST_F(HubCacheTest, ACopyThatSkippedTheLinksWorksOffline) {
  folder.write("hub/models--owner--m/blobs/" + std::string(40, 'c'), content);
  options.offline = true;
  EXPECT_EQ(read_file(fetch("") + "/weights"), content);
}

TEST_F(HubCacheTest, ACopyOfTheLinksAloneIsNamedAsTheCause) {
  fetched_content(MockHub({content}));
  std::filesystem::remove_all(folder / "hub/models--owner--m/blobs");
  options.offline = true;
  EXPECT_THAT(error_of([&] { fetch(""); }),
              AllOf(HasSubstr("weights is a link to a file that is missing"), HasSubstr("cp -rL")));
}

struct InterruptedDownloadTest : HubCacheTest {
  void interrupt_after_300_bytes_of(const std::string& served) {
    const MockHub hub({.content = served, .bytes_per_reply = 300, .replies = 1});
    EXPECT_THAT(error_of([&] { fetch(hub.url()); }), HasSubstr("503"));
  }
};

TEST_F(InterruptedDownloadTest, ResumesInALaterRun) {
  interrupt_after_300_bytes_of(content);
  const MockHub hub({content});
  EXPECT_EQ(fetched_content(hub), content);
  EXPECT_THAT(hub.requests(), ElementsAre(HasSubstr("bytes=300-")));
}

TEST_F(InterruptedDownloadTest, StartsOverWhenTheServerCannotResume) {
  interrupt_after_300_bytes_of(content);
  EXPECT_EQ(fetched_content(MockHub({.content = content, .honours_ranges = false})), content);
}

TEST_F(InterruptedDownloadTest, StartsOverWhenTheKeptPartWasBad) {
  interrupt_after_300_bytes_of(std::string(1000, 'x'));
  EXPECT_EQ(fetched_content(MockHub({content})), content);
}

TEST_F(HubCacheTest, DiscardsWrongBytes) {
  const MockHub wrong({std::string(1000, 'x')});
  EXPECT_THAT(error_of([&] { fetch(wrong.url()); }),
              HasSubstr("instead of " + entry.files[0].sha256));
  EXPECT_FALSE(file_size(folder / "hub/models--owner--m/snapshots/abc/weights"));
}

TEST_F(HubCacheTest, ReplacesADamagedCopy) {
  folder.write("hub/models--owner--m/snapshots/abc/weights", std::string(1000, 'x'));
  EXPECT_EQ(fetched_content(MockHub({content})), content);
}

TEST_F(HubCacheTest, ReusesTheSameFilesUnderAnotherRevision) {
  folder.write("hub/models--owner--m/snapshots/later/weights", content);
  options.offline = true;
  EXPECT_EQ(fetch(""), folder / "hub/models--owner--m/snapshots/later");
}

TEST_F(HubCacheTest, TwoAtOnceDownloadOnce) {
  const MockHub hub({content});
  options.endpoint = hub.url();
  const auto run = [&] { return fetch_from_hub(entry, options, [](int64_t) {}); };
  auto other = std::async(std::launch::async, run);
  const std::string snapshot = run();
  EXPECT_EQ(other.get(), snapshot);
  EXPECT_THAT(hub.requests(), SizeIs(1));
}

TEST_F(HubCacheTest, WithNoNetworkItSaysWhatToDo) {
  const std::string closed = "http://" + reserve_address();
  EXPECT_THAT(error_of([&] { fetch(closed); }),
              AllOf(HasSubstr("cannot be downloaded from " + closed),
                    HasSubstr("hf download owner/m"), HasSubstr(folder / "hub/models--owner--m")));
}

TEST_F(HubCacheTest, OfflineItAsksNobody) {
  const MockHub hub({content});
  options.offline = true;
  EXPECT_THAT(error_of([&] { fetch(hub.url()); }), HasSubstr("HF_HUB_OFFLINE is set"));
  EXPECT_THAT(hub.requests(), SizeIs(0));
}

}  // namespace
}  // namespace ainode::test
