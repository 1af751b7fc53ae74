#include "ainode/client/router.h"

#include <cmath>

#include "tests/support/files.h"

namespace ainode::test {
namespace {

using cluster::Router;

const Router::HasRoom kAlwaysRoom = [](const std::string& /*address*/) { return true; };

// Nodes that each work through their series in order, behind a network.
class SimulatedFleet {
 public:
  SimulatedFleet(uint64_t seed, int count) : random_(seed), router_(seed) {
    Router::Speeds announced;
    for (int i = 0; i < count; ++i) {
      const Node& node = nodes_[formatted("node{}", i)] = {between(3, 300), between(0.0005, 0.02)};
      // A warm-up is no more than a hint of the pace on these series, and some have had none.
      announced[formatted("node{}", i)] =
          i % 10 == 0 ? 0 : 64 * node.series_per_second * between(0.3, 3);
      series_per_second_ += node.series_per_second;
    }
    router_.set_nodes(announced);
  }

  // Runs that many seconds' worth, and returns the share of the summed throughput that it got.
  double run(double ideal_seconds, double failures_per_second) {
    constexpr double kPollSeconds = 0.008;
    std::vector<int> answers(std::llround(ideal_seconds * series_per_second_));
    for (int64_t series = 0; series < std::ssize(answers); ++series) router_.add(series);
    double now = 0;
    int64_t unanswered = std::ssize(answers);
    while (unanswered > 0 && now < 10 * ideal_seconds) {
      for (auto& [address, node] : nodes_) {
        for (; !node.due.empty() && node.due.front().second <= now; node.due.pop_front()) {
          router_.on_answer(address, node.due.front().first, true, now);
          ++answers.at(node.due.front().first);
          --unanswered;
        }
      }
      if (std::bernoulli_distribution(failures_per_second * kPollSeconds)(random_)) fail_one(now);
      while (const std::optional<Router::Assignment> next = router_.assign(now, kAlwaysRoom)) {
        Node& node = nodes_.at(next->address);
        const double cost = std::uniform_real_distribution(0.2, 1.8)(random_);
        node.busy_until =
            std::max(node.busy_until, now + node.delay_seconds) + cost / node.series_per_second;
        node.due.emplace_back(next->series, node.busy_until + node.delay_seconds);
      }
      now += kPollSeconds;
    }
    EXPECT_EQ(std::ranges::count(answers, 1), std::ssize(answers));
    return ideal_seconds / now;
  }

 private:
  struct Node {
    double series_per_second = 0;
    double delay_seconds = 0;
    double busy_until = 0;
    // Each series, and when its answer arrives.
    std::deque<std::pair<int64_t, double>> due;
  };

  double between(double least, double most) {
    return least * std::pow(most / least, std::uniform_real_distribution()(random_));
  }

  void fail_one(double now) {
    auto& [address, node] = *std::next(nodes_.begin(), random_() % nodes_.size());
    node.due.clear();
    node.busy_until = now;
    router_.on_failure(address, now);
  }

  std::mt19937_64 random_;
  Router router_;
  std::map<std::string, Node> nodes_;
  double series_per_second_ = 0;
};

// The time is simulated, so no machine's speed enters.
TEST(Router, AHundredUnequalNodesKeepTheirSummedThroughput) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    const double failures_per_second = seed < 2 ? 0 : 2;
    const double share = SimulatedFleet(seed, 100).run(20, failures_per_second);
    EXPECT_GE(share, 0.9);
    std::cout << "With " << failures_per_second << " failures a second: " << share << "\n";
  }
}

TEST(Router, LoneSeriesSpreadInProportionToSpeedAndSpareAColdNode) {
  std::map<std::string, int> counts;
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    Router router(seed);
    router.set_nodes({{"slow", 1000}, {"fast", 3000}, {"cold", 0}});
    ++counts[router.next_node(0, kAlwaysRoom).value()];
  }
  EXPECT_NEAR(counts["fast"], 1500, 80);
  EXPECT_LT(counts["cold"], 5);
}

TEST(Router, ABanDoublesUntilAnAnswerAndIsShortWhenNoNodeIsLeft) {
  Router router(0);
  router.set_nodes({{"a", 1000}, {"b", 1000}});
  const Router::HasRoom only_a = [](const std::string& address) { return address == "a"; };
  router.add(7);
  double now = 0;
  for (const double ban_seconds : {0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 60.0, 60.0}) {
    ASSERT_EQ(router.assign(now, only_a).value().series, 7);
    router.on_failure("a", now);
    now += ban_seconds;
    EXPECT_FALSE(router.next_node(now - 0.01, only_a));
  }
  router.on_failure("a", now);
  router.on_failure("b", now);
  EXPECT_TRUE(router.all_have_failed());
  ASSERT_TRUE(router.assign(now + 1, only_a));
  router.on_answer("a", 7, true, now + 2);
  router.on_failure("a", now + 2);
  EXPECT_TRUE(router.next_node(now + 2.5, only_a));
}

}  // namespace
}  // namespace ainode::test
