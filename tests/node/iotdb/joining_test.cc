
#include <filesystem>

#include "tests/node/iotdb/mock_config_node.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::StartsWith;

struct Joining : IotdbNode {
  void start(const Address& seed, const std::string& more = "") {
    std::filesystem::create_directories(home.folder() / "conf");
    serve_file(home.folder().write("conf/iotdb-ainode.properties",
                                   formatted("ain_seed_config_node={}\\:{}\nain_rpc_port={}\n{}",
                                             seed.host, seed.port, address.port, more)));
  }

  void join(const Address& seed, int id, const std::string& more = "") {
    start(seed, more);
    expect_joined(id);
  }

  void expect_joined(int id) const {
    EXPECT_TRUE(
        eventually([&] { return has_logged(formatted("defaultCluster as node {}\n", id)); }, 20));
  }

  Outcome wait() { return node ? node->wait() : Outcome{-1}; }

  void stop() {
    EXPECT_EQ(run_ainode({"stop"}).exit_code, 0);
    EXPECT_EQ(wait().exit_code, 0);
  }

  void store(std::string_view text) const {
    create_folders(parent_folder(identity));
    replace_file(identity, text);
  }

  const std::string identity = home.folder() / "data/ainode/system/system.properties";
  MockConfigNode leader;
};

TEST_F(Joining, RegistersOnceAndThenRestartsWithItsId) {
  join(leader.address, 2);
  EXPECT_EQ(leader.state()->registered, MockConfigNode::location_of(2, address));
  const wire::HeartbeatReply beat = DataNode(address).heartbeat(true);
  EXPECT_EQ(formatted("{}{}", beat.timestamp, beat.status), "42Running");
  for (const double percent :
       {beat.load.cpu_percent, beat.load.memory_percent, beat.load.disk_percent})
    EXPECT_TRUE(percent > 0 && percent <= 100) << percent;
  EXPECT_GT(beat.load.free_disk_gib, 0);
  EXPECT_THAT(run_ainode({"status"}).out,
              HasSubstr(formatted("{}, it joined the IoTDB", address.port)));
  stop();
  join(leader.address, 2);
  EXPECT_THAT(leader.state()->calls, ElementsAre("register", "restart 2"));
}

TEST_F(Joining, TakesOverFromIotdbsOwnAiNodeAndLeavesItsFileUsable) {
  const std::string theirs =
      "#Fri Jul 10 2026\nainode_id=7\nconfig_node_list=TEndPoint(ip='h', port=1)\n";
  store(theirs);
  leader.state()->registered = MockConfigNode::location_of(7, {"127.0.0.1", 1});
  leader.state()->config_nodes = {leader.address};
  join(leader.address, 7);
  EXPECT_EQ(leader.state()->registered, MockConfigNode::location_of(7, address));
  for (const std::string_view line : split(theirs, '\n'))
    EXPECT_THAT(read_file(identity), HasSubstr(line));
}

TEST_F(Joining, AFileThatCannotBeWrittenMattersOnlyForANewId) {
  create_folders(identity + ".part");
  start(leader.address);
  EXPECT_THAT(wait(), FieldsAre(1, "", HasSubstr(identity)));
  home.folder().write("data/ainode/system/system.properties", "ainode_id=2");
  join(leader.address, 2);
  stop();
}

TEST_F(Joining, ServesWhileTheConfigNodeIsAwayThenFollowsItToTheLeader) {
  const Address seed = Address::parse(reserve_address());
  start(seed);
  EXPECT_TRUE(eventually([&] { return has_logged("keeps trying"); }));
  EXPECT_THAT(DataNode(address).forecast("naive_forecaster", make_block(ramp(4)), 1),
              ElementsAre(4));

  wire::Status leaderless;
  leaderless.code = 400;
  wire::Status redirect = leaderless;
  redirect.__set_redirect(MockConfigNode::location_of(0, leader.address).end_point);
  leader.state()->statuses.emplace_back().code = 1014;
  const MockConfigNode follower(
      seed, {.statuses = {leaderless, redirect, redirect}, .replies = {"not Thrift"}});
  expect_joined(2);
  EXPECT_THAT(leader.state()->calls, ElementsAre("register", "register"));
}

TEST_F(Joining, RestartsThroughAnotherConfigNodeWhenTheSeedIsGone) {
  std::optional<MockConfigNode> first(std::in_place);
  const Address seed = first->address;
  first->state()->config_nodes = {seed, leader.address};
  join(seed, 2);
  stop();
  first.reset();
  leader.state()->registered = MockConfigNode::location_of(2, address);
  join(seed, 2);
  EXPECT_THAT(leader.state()->calls, ElementsAre("restart 2"));
}

TEST_F(Joining, StopsWhileAConfigNodeKeepsItWaiting) {
  const LoopbackSocket silent;
  start(Address::parse(silent.address()));
  stop();
  EXPECT_FALSE(has_logged("does not answer"));
}

TEST_F(Joining, StopsOnRemovalAndRegistersAnewWhenItIsStartedAgain) {
  join(leader.address, 2);
  wire::Status status;
  DataNode(address).client.stopAINode(status);
  EXPECT_EQ(status.code, 200);
  EXPECT_EQ(wait().exit_code, 0);
  leader.state()->registered.reset();
  join(leader.address, 3);
  EXPECT_THAT(read_file(identity), AllOf(HasSubstr("ainode_id=3\n"), Not(HasSubstr("removed"))));
}

TEST_F(Joining, FindsItsIdAgainIfTheFileIsLost) {
  leader.state()->registered = MockConfigNode::location_of(5, address);
  join(leader.address, 5);
  EXPECT_THAT(leader.state()->calls, ElementsAre("register", "locate", "restart 5"));
}

TEST_F(Joining, ARejectionEndsItWithTheRemedy) {
  start(leader.address, "cluster_name=other");
  EXPECT_THAT(wait(),
              FieldsAre(1, "", HasSubstr("ClusterName.). Change cluster_name from 'other'")));

  leader.state()->registered = MockConfigNode::location_of(5, {"127.0.0.1", 1});
  start(leader.address);
  EXPECT_THAT(wait(), FieldsAre(1, "", HasSubstr("or run REMOVE AINODE")));

  store("ainode_id=4");
  start(leader.address, "ain_logs_dir=logs");
  EXPECT_THAT(wait(), FieldsAre(1, "", HasSubstr("delete " + identity)));
  EXPECT_THAT(read_file(home.folder() / "logs/ainode.log"), HasSubstr("rejected"));

  store("ainode_id=");
  start(leader.address);
  EXPECT_THAT(wait(), FieldsAre(1, "", HasSubstr("no valid ainode_id")));
}

TEST_F(Joining, SpeaksTheCompactProtocolWhenConfigured) {
  join(leader.address, 2, "ain_thrift_compression_enabled=1");
  EXPECT_THAT(leader.state()->frames, ElementsAre(StartsWith("\x82")));
  DataNode compact(address, true);
  EXPECT_EQ(compact.heartbeat().timestamp, 42);
  EXPECT_THAT(compact.forecast("naive_forecaster", make_block(ramp(4)), 2, {{"strategy", "drift"}}),
              ElementsAre(5, 6));
}

}  // namespace
}  // namespace ainode::test
