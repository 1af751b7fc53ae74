#include "ainode/channel/channel.h"

#include <filesystem>
#include <random>

#include "ainode/channel/codec.h"
#include "tests/support/files.h"

namespace ainode::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const message::Step kStep{.kept = {7, 8},
                          .continuing = {8},
                          .starting = {{9, {{.context_length = 2, .horizon = 5}, {1.5, -2}}}}};

struct ChannelTest : testing::Test {
  Channel::WorkerEnd end;
  Channel node = Channel::create(end);
  std::optional<Channel> worker = Channel::open(std::move(end));
};

TEST_F(ChannelTest, CarriesAStepAndItsAnswer) {
  node.send(kStep);
  const auto step = std::get<message::Step>(worker.value().receive().value());
  EXPECT_THAT(step.kept, ElementsAre(7, 8));
  EXPECT_EQ(step.starting.at(0).request.shape.horizon, 5);
  EXPECT_THAT(step.starting.at(0).request.context, ElementsAre(1.5, -2));

  worker.value().send(message::Progress{});
  worker.value().send(message::StepDone{.finished = {{9, {3.25}}}});
  EXPECT_TRUE(std::holds_alternative<message::Progress>(node.receive().value()));
  EXPECT_THAT(std::get<message::StepDone>(node.receive().value()).finished.at(0).prediction,
              ElementsAre(3.25));
}

TEST_F(ChannelTest, TheNextMessageWithdrawsACancel) {
  node.request_cancel();
  EXPECT_TRUE(worker.value().cancel_requested());
  node.send(kStep);
  EXPECT_FALSE(worker.value().cancel_requested());
}

TEST_F(ChannelTest, APeerThatIsGoneShowsAsTheEnd) {
  worker.reset();
  node.send(kStep);
  EXPECT_FALSE(node.receive());
}

TEST_F(ChannelTest, TheSegmentHasNoNameToLeaveBehind) {
  for (const auto& entry : std::filesystem::directory_iterator("/dev/shm")) {
    EXPECT_THAT(entry.path().string(), Not(HasSubstr(cat("ainode-", getpid(), "-"))));
  }
}

TEST(Codec, RefusesEveryTruncation) {
  std::vector<char> slot(1024);
  const size_t bytes = encode(kStep, slot);
  const size_t kind = message::Message(kStep).index();
  for (size_t cut = 0; cut < bytes; ++cut) {
    EXPECT_THAT(error_of([&] { decode(kind, std::span(slot).first(cut)); }), HasSubstr("overruns"));
  }
  EXPECT_THAT(error_of([&] { decode(99, {}); }), HasSubstr("unknown kind"));
}

}  // namespace
}  // namespace ainode::test
