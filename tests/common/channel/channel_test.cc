#include "ainode/common/channel/channel.h"

#include <random>

#include "ainode/common/channel/codec.h"
#include "tests/support/files.h"

namespace ainode::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const message::Batch kBatch{.kept = {7, 8},
                            .continuing = {8},
                            .starting = {{9, {{.context_length = 2, .horizon = 5}, {1.5, -2}}}}};

struct ChannelTest : testing::Test {
  Channel::WorkerEnd end;
  Channel node = Channel::create(end, {.depth = 2});
  std::optional<Channel> worker = Channel::open(std::move(end));
};

TEST_F(ChannelTest, CarriesABatchAndItsAnswer) {
  node.send(kBatch);
  const auto batch = std::get<message::Batch>(worker.value().receive().value());
  EXPECT_THAT(batch.kept, ElementsAre(7, 8));
  EXPECT_EQ(batch.starting.at(0).request.shape.horizon, 5);
  EXPECT_THAT(batch.starting.at(0).request.context, ElementsAre(1.5, -2));

  worker.value().send(message::Progress{});
  worker.value().send(message::BatchDone{.finished = {{9, {3.25}}}});
  EXPECT_TRUE(std::holds_alternative<message::Progress>(node.receive().value()));
  EXPECT_THAT(std::get<message::BatchDone>(node.receive().value()).finished.at(0).prediction,
              ElementsAre(3.25));
}

TEST_F(ChannelTest, TwoBatchesInFlightKeepTheirOwnSlotsAndCancels) {
  for (RequestId round = 0; round < 3; ++round) {
    for (const RequestId id : {round, round + 1}) node.send(message::Batch{.kept = {id}});
    node.request_cancel(round % 2);
    for (const RequestId place : {0, 1}) {
      EXPECT_THAT(std::get<message::Batch>(worker.value().receive().value()).kept,
                  ElementsAre(round + place));
      EXPECT_EQ(worker.value().cancel_requested(), place == round % 2);
    }
    for (const int64_t bytes : {1, 2}) worker.value().send(message::BatchDone{.peak_bytes = bytes});
    for (const int64_t bytes : {1, 2})
      EXPECT_EQ(std::get<message::BatchDone>(node.receive().value()).peak_bytes, bytes);
  }
}

TEST(Channel, BothEndsUseTheSlotSizeThatTheNodeChose) {
  Channel::WorkerEnd end;
  Channel node = Channel::create(end, {2, message::kGpuSlotBytes});
  Channel worker = Channel::open(std::move(end));
  const auto answer_of = [](int64_t bytes) {
    return message::BatchDone{.finished = {{1, Prediction(bytes / 8, 2.5)}}};
  };
  worker.send(answer_of(message::payload_bytes(message::kGpuSlotBytes)));
  EXPECT_EQ(std::get<message::BatchDone>(node.receive().value()).finished.at(0).prediction.back(),
            2.5);
  EXPECT_THAT(error_of([&] { worker.send(answer_of(message::kGpuSlotBytes)); }),
              HasSubstr("overruns"));
}

TEST_F(ChannelTest, APeerThatIsGoneShowsAsTheEnd) {
  worker.reset();
  node.send(kBatch);
  EXPECT_FALSE(node.receive());
}

TEST(Codec, RefusesEveryTruncation) {
  std::vector<char> slot(1024);
  const size_t bytes = encode(kBatch, slot);
  const size_t kind = message::Message(kBatch).index();
  for (size_t cut = 0; cut < bytes; ++cut) {
    EXPECT_THAT(error_of([&] { decode(kind, std::span(slot).first(cut)); }), HasSubstr("overruns"));
  }
  EXPECT_THAT(error_of([&] { decode(99, {}); }), HasSubstr("unknown kind"));
}

}  // namespace
}  // namespace ainode::test
