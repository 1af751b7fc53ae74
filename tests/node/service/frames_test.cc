// Bad frames and too many connections, sent to a node of the test's own.

#include <sys/socket.h>

#include <random>

#include "ainode/common/net/serialize.h"
#include "tests/support/api_client.h"
#include "tests/support/forecasts.h"

namespace ainode::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

struct FramesTest : ApiClient {
  FramesTest()
      : ApiClient(
            "[limits]\nmax_connections = 40\nmax_frame_size = '1MiB'\nmax_queued_memory = "
            "'1MiB'\n") {}

  std::unique_ptr<thrift::transport::TSocket> send_bytes(const std::string& bytes) const {
    auto stranger =
        std::make_unique<thrift::transport::TSocket>(home.endpoint().address.socket_path);
    stranger->open();
    ::send(stranger->getSocketFD(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    return stranger;
  }
  // All that comes back after these bytes and their end.
  std::string reply_to(const std::string& bytes) const {
    const auto stranger = send_bytes(bytes);
    shutdown(stranger->getSocketFD(), SHUT_WR);
    std::string reply;
    std::array<char, 4096> chunk{};
    for (ssize_t got = 0;
         (got = recv(stranger->getSocketFD(), chunk.data(), chunk.size(), 0)) > 0;) {
      reply.append(chunk.data(), got);
    }
    return reply;
  }
  static std::string call_with(const std::vector<api::Series>& series) {
    api::JobOptions options = integer_job(2);
    options.__set_model("naive");
    const MemoryProtocol protocol;
    api::ForecasterClient(protocol.get()).send_forecast(request_for(options, series));
    return protocol.take_written();
  }
  void expect_to_be_served() {
    EXPECT_EQ(forecast(integer_job(1), {wave(20)}).results.at(0).status, "ok");
  }
};

TEST_F(FramesTest, EachKindOfBadFrameGetsItsError) {
  const std::string call = call_with({wave(5)});
  const std::string head = call.substr(0, call.find("forecast") + 12);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"GET / HTTP/1.1\r\n\r\n", "max_frame_size"},
      {call, "framed transport"},
      {as_frame(call_with({wave(100'000)})), "max_frame_size"},
      {"\0\0"s, "ends before its length"},
      {as_frame(call).substr(0, 60), "ends before its length"},
      {as_frame(""), "does not begin as a call"},
      {as_frame("\xff\xff\xff\xff"), "does not begin as a call"},
      {as_frame(call.substr(0, 60)), "cannot be read"},
      {as_frame(head + "\x0c\0\1\x0f\0\2\x0c\x7f\xff\xff\xff"s), "cannot be read"},
      {as_frame(call_with(std::vector<api::Series>(500'000))), "too many items"},
      {as_frame(head + join(std::vector(1000, "\x0c\0\x63"s), "")), "cannot be read"},
      {as_frame("\x80\1\0\1\0\0\0\1x\0\0\0\0\0"s), "Invalid method name"},
  };
  for (const auto& [bytes, error] : cases) EXPECT_THAT(reply_to(bytes), HasSubstr(error));
  expect_to_be_served();
}

TEST_F(FramesTest, EveryCutOrChangeOfACallIsAnswered) {
  const int node = home.status().pid;
  const std::string call = call_with({wave(5), wave(4)});
  for (size_t cut = 0; cut < call.size(); ++cut) {
    ASSERT_THAT(reply_to(as_frame(call.substr(0, cut))), HasSubstr("cannot be read")) << cut;
  }
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string changed = call;
    for (int bytes = 1 + trial % 3; bytes > 0; --bytes) changed[random() % call.size()] = random();
    ASSERT_NE(reply_to(as_frame(changed)), "") << trial;
  }
  EXPECT_EQ(home.status().pid, node);
  expect_to_be_served();
}

TEST_F(FramesTest, FramesThatStallHoldUpOnlyLargeCalls) {
  const std::string frame = as_frame(call_with({wave(60'000)}));
  std::vector<std::unique_ptr<thrift::transport::TSocket>> stalled(20);
  for (auto& stranger : stalled) stranger = send_bytes(frame.substr(0, 100));
  EXPECT_THAT(reply_to(frame), Not(HasSubstr("max_queued_memory")));

  stalled[0] = send_bytes(frame.substr(0, frame.size() - 1));
  expect_to_be_served();
  // It is small, but its items take far more in memory.
  EXPECT_THAT(reply_to(as_frame(call_with(std::vector(1000, wave(0))))),
              HasSubstr("max_queued_memory"));
  EXPECT_THAT(reply_to(frame), HasSubstr("max_queued_memory"));
  // Our own client waits for the room.
  stalled[0].reset();
  stalled[0] = send_bytes(frame.substr(0, frame.size() - 1));
  api::JobOptions options = integer_job(1);
  options.__set_lease_ms(3000);
  BackgroundJob large(home.endpoint(), options, {wave(60'000)});
  std::this_thread::sleep_for(Milliseconds(4000));
  stalled.clear();
  EXPECT_EQ(large.outcome(), "(no error)");
  EXPECT_THAT(home.log(), Not(HasSubstr("its client fell silent")));
}

TEST_F(FramesTest, IdleConnectionsGiveWayToNewOnes) {
  std::vector<std::unique_ptr<thrift::transport::TSocket>> idle(100);
  for (size_t i = 0; i < idle.size(); ++i) idle[i] = send_bytes(i % 2 == 0 ? "" : "\0\0"s);
  EXPECT_EQ(run(home.endpoint(), integer_job(1), {wave(20)}).at(0).status, "ok");
  EXPECT_EQ(run_ainode({"status"}).exit_code, 0);
  EXPECT_FALSE(idle.front()->peek()) << "the oldest should have been closed";
}

TEST_F(FramesTest, AConnectionOverTheLimitIsToldSoIfAllAreInUse) {
  const std::string frame = as_frame(call_with({wave(300)}));
  std::vector<std::unique_ptr<thrift::transport::TSocket>> busy(40);
  for (auto& stranger : busy) stranger = send_bytes(frame.substr(0, frame.size() - 1));
  EXPECT_THAT(error_of([&] { run(home.endpoint(), integer_job(1), {wave(20)}); }),
              HasSubstr("max_connections"));
  busy.clear();
  EXPECT_TRUE(eventually([&] { return error_of([&] { home.status(); }) == "(no error)"; }));
}

TEST_F(FramesTest, ManyClientsAtOnceAllGetTheirOwnAnswers) {
  const std::vector<api::Series> series = waves(24, 300);
  const Results expected = run(home.endpoint(), integer_job(70), series);
  Results results(series.size());
  std::vector<std::jthread> clients(series.size());
  for (size_t i = 0; i < clients.size(); ++i) {
    clients[i] = std::jthread([&, i] {
      results[i] = run(home.endpoint(), integer_job(70), {series[i]}).at(0);
      if (i % 4 == 0) list_jobs(home.endpoint());
    });
  }
  clients.clear();
  expect_same_numbers(results, expected);
}

}  // namespace
}  // namespace ainode::test
