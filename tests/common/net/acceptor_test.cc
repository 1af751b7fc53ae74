#include "ainode/common/net/acceptor.h"

#include <gtest/gtest.h>

#include <latch>

#include "ainode/common/net/link.h"
#include "tests/support/loopback.h"

namespace ainode::test {
namespace {

// The reply to `stop` is one such call, and so is the last forecast of a drain.
TEST(Acceptor, ACallInProgressIsAnsweredBeforeItStops) {
  const Address address = Address::parse(reserve_address());
  std::latch call_began(1);
  const auto answer_slowly = [&](Stream& stream, const std::optional<Error>&) {
    stream.set_idle(false);
    call_began.count_down();
    std::this_thread::sleep_for(Milliseconds(50));
    stream.queue(as_frame("the reply"));
    stream.flush(1);
  };
  std::optional<Acceptor> acceptor;
  acceptor.emplace(ListenOptions{.address = address, .max_connections = 1}, answer_slowly);
  Link client(address, std::nullopt, 100);
  call_began.wait();
  acceptor.reset();
  EXPECT_EQ(client.receive(seconds_from_now(5)), "the reply");
}

}  // namespace
}  // namespace ainode::test
