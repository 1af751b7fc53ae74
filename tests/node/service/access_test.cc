// What another user of the machine can do to a node with default settings, and to its clients.

#include <sys/socket.h>

#include <csignal>
#include <filesystem>

#include "ainode/common/net/serialize.h"
#include "tests/support/api_client.h"
#include "tests/support/forecasts.h"
#include "tests/support/loopback.h"
#include "tests/support/other_user.h"
#include "tests/support/random_model.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;

struct Access : testing::Test {
  void SetUp() override {
    SKIP_WITHOUT_OTHER_USER();
    write_random_model(small_config("bolt"), checkpoint);
    ASSERT_EQ(run_ainode({"model", "add", "mine", checkpoint / ""}).exit_code, 0);
    home.folder().write("ainode.toml",
                        formatted("[node]\nlisten = '{}'\n", tcp.address.to_string()));
    node.emplace(std::vector<std::string>{"serve"});
    ASSERT_TRUE(eventually([&] { return node->err().find("is serving") != std::string::npos; }));
  }

  static std::string error_as_other_user(const std::function<void()>& action) {
    return as_other_user([&] { return error_of(action); });
  }

  std::shared_ptr<thrift::transport::TSocket> connect() const {
    auto socket = std::make_shared<thrift::transport::TSocket>("127.0.0.1", tcp.address.port);
    socket->open();
    return socket;
  }
  api::ForecasterClient new_client() const {
    return {std::make_shared<thrift::protocol::TBinaryProtocol>(
        std::make_shared<thrift::transport::TFramedTransport>(connect()))};
  }

  const Endpoint tcp{Address::parse(reserve_address())};
  TempFolder checkpoint;
  // Declared first, so that the home stops the node before it is awaited.
  std::optional<RunningNode> node;
  TestHome home;
};

TEST_F(Access, OnlyTheOwnerChangesTheNode) {
  const OnWait wait = [] {};
  for (const std::function<void()>& call : std::vector<std::function<void()>>{
           [&] { remove_model(tcp, "mine", wait); }, [&] { load_model(tcp, "mine", "", wait); },
           [&] { unload_model(tcp, "mine", wait); }, [&] { pull_model(tcp, "mine", wait); },
           [&] { add_model(tcp, "theirs", checkpoint / "", wait); },
           [&] { add_adapter(tcp, "theirs", checkpoint / "", "mine", wait); },
           [&] { cancel_job(tcp, "1"); }, [&] { stop_node(tcp); }}) {
    EXPECT_THAT(error_as_other_user(call), HasSubstr("only the user who runs the node"));
  }
  EXPECT_EQ(as_other_user([&] { return run(tcp, job_for("mine", 2), {wave(30)}).at(0).status; }),
            "ok");
  EXPECT_EQ(as_other_user([&] { return list_pools(tcp).at(0).model; }), "mine");
  // The owner has nothing to set up.
  const std::vector<std::string> over_tcp = {"AINODE_ADDRESS=" + tcp.address.to_string()};
  EXPECT_EQ(run_ainode({"model", "remove", "mine"}, over_tcp).exit_code, 0);
  EXPECT_THAT(run_ainode({"stop"}, over_tcp), FieldsAre(0, "The node has stopped.\n", ""));
}

TEST_F(Access, ACallerWhoHasHungUpIsNotTakenForRoot) {
  const MemoryProtocol stop;
  stop.get()->writeMessageBegin("Admin:stop", thrift::protocol::T_CALL, 1);
  stop.get()->writeFieldStop();
  const std::string frame = as_frame(stop.take_written());
  // So that the node first sees the connection when no process holds its other end.
  kill(node->pid(), SIGSTOP);
  as_other_user([&] {
    connect()->write(reinterpret_cast<const uint8_t*>(frame.data()), frame.size());
    return "";
  });
  kill(node->pid(), SIGCONT);
  std::this_thread::sleep_for(Milliseconds(300));
  EXPECT_EQ(node_status(tcp).state, "serving");
}

TEST_F(Access, UsersSeeAndTouchOnlyTheirOwnJobs) {
  api::JobStatus owners;
  new_client().open_job(owners, job_for("naive", 2));
  const std::string listed = as_other_user([&] {
    run(tcp, job_for("seasonal-naive", 2), {wave(30)});
    std::string models;
    for (const api::JobStatus& job : list_jobs(tcp)) models += job.model;
    return models;
  });
  EXPECT_EQ(listed, "seasonal-naive@1");
  EXPECT_EQ(list_jobs(tcp).size(), 2);

  api::ExchangeRequest request;
  request.__set_job_id(owners.job_id);
  api::ExchangeReply reply;
  for (const std::function<void()>& call :
       std::vector<std::function<void()>>{[&] { new_client().exchange(reply, request); },
                                          [&] { new_client().job_status(owners, owners.job_id); },
                                          [&] { new_client().close_job(owners.job_id); }}) {
    EXPECT_THAT(as_other_user([&] { return node_error_of(call); }), HasSubstr("another user"));
  }
}

TEST_F(Access, TheCatalogueIsTheOwnersAlone) {
  namespace fs = std::filesystem;
  const auto read_weights = [&](const std::string& folder) {
    return error_as_other_user([&] { File(folder + "/models/mine/model.safetensors", O_RDONLY); });
  };
  fs::permissions(home.folder() / "", fs::perms(0755));
  EXPECT_THAT(read_weights(home.folder() / ""), HasSubstr("Permission denied"));
  EXPECT_THAT(error_as_other_user([&] { File(home.folder() / "node.sock.lock", O_RDONLY); }),
              HasSubstr("Permission denied"));

  // As version 0.1 left it.
  fs::permissions(home.folder() / "models", fs::perms(0755));
  EXPECT_EQ(read_weights(home.folder() / ""), "(no error)");
  run_ainode({"model", "list"}, {"AINODE_ADDRESS="});
  run_ainode({"config", "check"});
  EXPECT_THAT(read_weights(home.folder() / ""), HasSubstr("Permission denied"));
}

TEST_F(Access, NothingIsSentToAnotherUsersProgramUnlessThatUserIsNamed) {
  std::optional<LoopbackSocket> squatter;
  {
    const OtherUsersScope scope;
    squatter.emplace();
  }
  std::vector<std::string> variables = {"AINODE_ADDRESS=" + squatter->address(),
                                        "AINODE_TOKEN=a-secret-token"};
  const auto first_bytes = [&] {
    const OtherUsersScope scope;
    const Fd client(accept(squatter->fd.get(), nullptr, nullptr));
    std::string bytes(4096, '\0');
    bytes.resize(std::max<ssize_t>(recv(client.get(), bytes.data(), bytes.size(), 0), 0));
    return bytes;
  };
  RunningCommand refusing({"status"}, variables);
  EXPECT_EQ(first_bytes(), "");
  EXPECT_THAT(refusing.wait(),
              FieldsAre(1, "", AllOf(HasSubstr("'nobody'"), HasSubstr("AINODE_NODE_USER"))));
  // Whatever the machine is called.
  const RunningCommand by_name({"status"},
                               {formatted("AINODE_ADDRESS=LocalHost:{}", squatter->port)});
  EXPECT_EQ(first_bytes(), "");
  for (const char* named : {"daemon, nobody", "65534", "*"}) {
    variables.resize(2);
    variables.push_back(formatted("AINODE_NODE_USER={}", named));
    const RunningCommand trusting({"status"}, variables);
    EXPECT_THAT(first_bytes(), HasSubstr("a-secret-token"));
  }
}

}  // namespace
}  // namespace ainode::test
