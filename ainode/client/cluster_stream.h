#pragma once

#include <map>

#include "ainode/client/node_stream.h"
#include "ainode/client/weights_choice.h"
#include "ainode/common/etcd/directory.h"

namespace ainode {

// A JobStream to a cluster. It keeps every series itself, and hands each node a few at a time
// through a lane, so that it can give a failed node's series to another.
class ClusterStream final : public JobStream {
 public:
  // `endpoint` has what the nodes ask of their clients.
  ClusterStream(const cluster::Options& where, Endpoint endpoint, api::JobOptions options,
                Clock::time_point start);
  ~ClusterStream() override;

 protected:
  void on_added(int64_t index) override { router_.add(index); }
  bool advance(Clock::time_point deadline) override;

 private:
  struct Lane {
    std::unique_ptr<NodeStream> stream;
    // For each unanswered series, by its index in the lane, the caller's.
    std::map<int64_t, int64_t> indexes;
    // While it waits for input, it only keeps its lease.
    Clock::time_point next_idle_poll;
  };

  double now_seconds() const { return seconds_since(start_); }
  void on_view(const cluster::View& view);
  Lane& lane_to(const std::string& address);
  void hand_out();
  // False once the lane is finished, or has failed.
  bool poll_lane(const std::string& address, Lane& lane);
  void on_failure(const std::string& address, const Error& error);
  bool is_refused() const { return failure_ && failure_->code() == ErrorCode::kInvalidArgument; }
  void check_for_the_end();
  // Throws if no node can do the work, and none is likely to.
  void check_for_a_node();
  void wait(Clock::time_point deadline) const;

  const cluster::Options where_;
  Endpoint endpoint_;
  cluster::Directory directory_;
  cluster::WeightsChoice weights_;
  cluster::Router router_;
  std::map<std::string, Lane> lanes_;
  // Kept until destroying them would hold up no lane.
  std::vector<std::unique_ptr<NodeStream>> closing_;

  bool has_view_ = false;
  bool has_joining_nodes_ = false;
  bool has_been_answered_ = false;
  // Both are of the time since the last answer.
  std::optional<Error> failure_;
  std::optional<Clock::time_point> trouble_start_;
  std::optional<Clock::time_point> all_answered_at_;
};

}  // namespace ainode
