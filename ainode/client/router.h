#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <string>

namespace ainode::cluster {

// Decides which node gets each of a query's series. A plain object: times are seconds on any clock.
//
// Each node has a window of series, which starts from the speed that it announced. The window grows
// while answers come promptly and shrinks once they queue, so a node always has its next series at
// hand, takes them at its real pace, and leaves the rest to the others.
class Router {
 public:
  // By address, in tokens a second; 0 if not known.
  using Speeds = std::map<std::string, double>;
  using HasRoom = std::function<bool(const std::string& address)>;
  struct Assignment {
    std::string address;
    int64_t series = 0;
  };

  explicit Router(uint64_t seed) : random_(seed) {}

  // Any other node keeps what it has, and gets no more.
  void set_nodes(const Speeds& speeds);
  bool is_listed(const std::string& address) const { return nodes_.at(address).is_listed; }

  void add(int64_t series) { waiting_.push_back(series); }
  bool has_waiting() const { return !waiting_.empty(); }
  // The node that a series would go to now.
  std::optional<std::string> next_node(double now, const HasRoom& has_room) const;
  std::optional<Assignment> assign(double now, const HasRoom& has_room);

  // One that was refused has not run, and so says nothing of the node's pace.
  void on_answer(const std::string& address, int64_t series, bool has_run, double now);
  // Bans the node, and puts its series first in line.
  void on_failure(const std::string& address, double now);
  // Whether each listed node has failed since it last answered.
  bool all_have_failed() const;

 private:
  struct Node {
    bool is_listed = false;
    // Between queries, it spreads first series over the nodes in proportion to their windows.
    double luck = 0;
    double least_window = 0;
    double window = 0;
    std::optional<double> least_latency_seconds;
    std::map<int64_t, double> sent_at;
    int failures_in_a_row = 0;
    double failed_at = 0;
  };

  static bool is_banned(const Node& node, double now, double most_seconds);

  std::mt19937_64 random_;
  std::map<std::string, Node> nodes_;
  std::deque<int64_t> waiting_;
};

}  // namespace ainode::cluster
