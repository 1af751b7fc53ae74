// A cluster's address, its records, and the choice among them.

#include "ainode/client/weights_choice.h"
#include "ainode/common/etcd/options.h"
#include "tests/support/files.h"

namespace ainode::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;

const std::string kRecordText = R"({"version": "0.1.0", "state": "online", "free_bytes": 5,
  "default_model": "m", "of_a_later_version": [{}], "models": [{"id": "m", "revision": "r1",
  "digest": "d1", "precision": "float32", "state": "loaded", "tokens_per_second": 70}]})";

std::string record_with(const std::string& old_text, const std::string& new_text) {
  std::string text = kRecordText;
  return text.replace(text.find(old_text), old_text.size(), new_text);
}

cluster::NodeRecord node_with(const std::string& host, const std::string& old_text = "",
                              const std::string& new_text = "") {
  return cluster::parse_record(host + ":1", record_with(old_text, new_text));
}

TEST(ClusterAddress, ItIsReadOrRefusedWithItsForm) {
  for (const std::string text : {"etcd://a:1/main", "etcd+tls://a:1,[::1]:2/b.2"}) {
    EXPECT_EQ(cluster::Options::parse(text).value().to_string(), text);
  }
  EXPECT_FALSE(cluster::Options::parse("tls://a:1"));
  for (const auto& [text, message] :
       std::map<std::string, std::string>{{"etcd://a:1", "etcd://host:port/NAME"},
                                          {"etcd://a/main", "write host:port"},
                                          {"etcd://a:1,/main", "write host:port"},
                                          {"etcd://a:1/", "not a cluster's name"},
                                          {"etcd://a:1/b/c", "not a cluster's name"},
                                          {"etcd://me:secret@a:1/b", "AINODE_ETCD_PASSWORD"}}) {
    const std::string& refused = text;
    EXPECT_THAT(error_of([&] { cluster::Options::parse(refused); }),
                testing::AllOf(HasSubstr(message), Not(HasSubstr("secret"))));
  }
}

TEST(ClusterRecord, AMalformedOneIsRefusedAndAnUnknownFieldIsNot) {
  const std::string written = format_record(node_with("a"));
  EXPECT_EQ(format_record(cluster::parse_record("a:1", written)), written);
  EXPECT_THAT(written, HasSubstr(R"("tokens_per_second":70)"));
  for (const std::string& text :
       {std::string(), std::string("[]"), std::string(100'000, '['), record_with("70", "-1"),
        record_with("70", "1e999"), record_with("70", "null"), record_with(": 5", ": 1e30"),
        record_with("\"online\"", "2"), record_with("\"digest\"", "\"other\"")}) {
    EXPECT_NE(error_of([&] { cluster::parse_record("a:1", text); }), "(no error)")
        << shorten(text, 300);
  }
  EXPECT_THAT(error_of([] { cluster::parse_record("unix:/a", kRecordText); }),
              HasSubstr("host:port"));
}

TEST(WeightsChoice, AQueryKeepsToTheWeightsThatMostNodesHadAsItBegan) {
  std::vector nodes = {node_with("a", "d1", "d2"),
                       node_with("b"),
                       node_with("c"),
                       node_with("d", "float32", "int8"),
                       node_with("e", "online", "offline"),
                       node_with("f", "loaded", "absent"),
                       node_with("g", "r1", "r2")};
  cluster::WeightsChoice choice("");
  EXPECT_THAT(choice.nodes_among(nodes), ElementsAre(Key("b:1"), Key("c:1")));
  EXPECT_EQ(choice.model(), "m@r1");
  EXPECT_THAT(cluster::WeightsChoice("m@r2").nodes_among(nodes), ElementsAre(Key("g:1")));
  EXPECT_THAT(error_of([&] { cluster::WeightsChoice("n").nodes_among(nodes); }),
              HasSubstr("the nearest is 'm'"));
  EXPECT_THAT(error_of([&] { cluster::WeightsChoice("m@r9").nodes_among(nodes); }),
              HasSubstr("a:1 has m@r1"));
  nodes[1] = node_with("b", "d1", "d2");
  EXPECT_THAT(choice.nodes_among(nodes), ElementsAre(Key("c:1")));
  nodes[2] = node_with("c", "d1", "d2");
  EXPECT_THAT(choice.nodes_among(nodes), IsEmpty());
}

TEST(WeightsChoice, NodesWithNoPoolDoNotOutvoteAPrecision) {
  std::vector nodes = {node_with("a", "loaded", "ready"), node_with("b", "loaded", "ready"),
                       node_with("c", "float32", "int8")};
  EXPECT_THAT(cluster::WeightsChoice("m").nodes_among(nodes), ElementsAre(Key("c:1")));
  nodes[2].models[0].state = "ready";
  EXPECT_THAT(cluster::WeightsChoice("m").nodes_among(nodes), ElementsAre(Key("c:1")));
}

TEST(WeightsChoice, OneNodeDownloadsAModelThatNoneHas) {
  std::vector nodes = {node_with("a", "loaded", "absent"), node_with("b", "loaded", "absent")};
  cluster::WeightsChoice choice("m");
  EXPECT_THAT(choice.nodes_among(nodes), ElementsAre(Key("a:1")));
  EXPECT_THAT(choice.nodes_among(std::vector{node_with("a"), node_with("b")}),
              ElementsAre(Key("a:1"), Key("b:1")));
}

}  // namespace
}  // namespace ainode::test
