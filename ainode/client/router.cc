#include "ainode/client/router.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <ranges>

#include "ainode/common/base/error.h"

namespace ainode::cluster {
namespace {

// A first window is about a step: a twentieth of a second, of series with 64 tokens.
constexpr double kWindowPerTokenPerSecond = 0.05 / 64;
// Of a node that would have to start a pool. It gets work once the others have their fill.
constexpr double kColdWindow = 0.001;
constexpr double kMostWindow = 16'384;
// One runs, and the next is at hand.
constexpr double kLeastHeld = 2;
// How long series should wait at a node: enough to fill its steps and to cover a slow client.
constexpr double kQueueSeconds = 0.25;

constexpr double kFirstBanSeconds = 0.5;
constexpr double kMostBanSeconds = 60;
// When there is no other node.
constexpr double kLastResortBanSeconds = 1;

}  // namespace

void Router::set_nodes(const Speeds& speeds) {
  for (auto& [address, node] : nodes_) node.is_listed = false;
  for (const auto& [address, tokens_per_second] : speeds) {
    Node& node = nodes_[address];
    if (node.luck == 0) node.luck = std::exponential_distribution()(random_);
    node.is_listed = true;
    node.least_window =
        std::clamp(tokens_per_second * kWindowPerTokenPerSecond, kColdWindow, kMostWindow);
    node.window = std::max(node.window, node.least_window);
  }
}

bool Router::is_banned(const Node& node, double now, double most_seconds) {
  if (node.failures_in_a_row == 0) return false;
  return now - node.failed_at <
         std::min(std::ldexp(kFirstBanSeconds, node.failures_in_a_row - 1), most_seconds);
}

bool Router::all_have_failed() const {
  return std::ranges::all_of(nodes_ | std::views::values, [](const Node& node) {
    return !node.is_listed || node.failures_in_a_row > 0;
  });
}

std::optional<std::string> Router::next_node(double now, const HasRoom& has_room) const {
  const double most_ban_seconds = all_have_failed() ? kLastResortBanSeconds : kMostBanSeconds;
  const std::string* best = nullptr;
  std::pair<int, double> least_load(INT_MAX, 0);
  for (const auto& [address, node] : nodes_) {
    const auto held = static_cast<double>(node.sent_at.size());
    const std::pair load(node.failures_in_a_row, (held + node.luck) / node.window);
    if (node.is_listed && held < std::max(node.window, kLeastHeld) && load < least_load &&
        !is_banned(node, now, most_ban_seconds) && has_room(address)) {
      best = &address;
      least_load = load;
    }
  }
  return best == nullptr ? std::nullopt : std::optional(*best);
}

std::optional<Router::Assignment> Router::assign(double now, const HasRoom& has_room) {
  if (waiting_.empty()) return std::nullopt;
  const std::optional<std::string> address = next_node(now, has_room);
  if (!address) return std::nullopt;
  const int64_t series = waiting_.front();
  waiting_.pop_front();
  nodes_.at(*address).sent_at[series] = now;
  return Assignment{*address, series};
}

void Router::on_answer(const std::string& address, int64_t series, bool has_run, double now) {
  Node& node = nodes_.at(address);
  const auto sent = node.sent_at.extract(series);
  AINODE_ASSERT(!sent.empty());
  node.failures_in_a_row = 0;
  if (!has_run) return;
  const double seconds = now - sent.mapped();
  const double least_seconds = std::min(seconds, node.least_latency_seconds.value_or(seconds));
  node.least_latency_seconds = least_seconds;
  if (seconds > 2 * least_seconds + kQueueSeconds) {
    node.window = std::max(node.window - 0.5, node.least_window);
  } else if (has_waiting()) {
    node.window = std::min(node.window + 1, kMostWindow);
  }
}

void Router::on_failure(const std::string& address, double now) {
  Node& node = nodes_.at(address);
  for (const auto& [series, time] : node.sent_at | std::views::reverse) waiting_.push_front(series);
  node.sent_at.clear();
  node.window = node.least_window;
  ++node.failures_in_a_row;
  node.failed_at = now;
}

}  // namespace ainode::cluster
