#include "ainode/client/cluster_stream.h"

#include <algorithm>
#include <ranges>

namespace ainode {
namespace {

// Another node can do the work, so this is shorter than for a lone one.
constexpr NodeStream::Patience kLanePatience = {.silent_seconds = 10, .unreachable_seconds = 0};
// With no node to work on, as while the only one restarts.
constexpr double kNoNodeSeconds = 30;
constexpr int64_t kMostLaneBytes = 8 * kMiB;
constexpr double kIdlePollSeconds = 0.1;
// For the nodes to hear that the input has ended, so that their jobs count as completed.
constexpr double kFarewellSeconds = 0.1;
// Of one round, what counts as a node's silence. Looking up a host name can take longer.
constexpr double kMostRoundSeconds = 0.2;
// Bans and the directory have timers, which no socket tells of.
constexpr double kLongestWaitSeconds = 0.05;

// Any other may be one node's own, a refused argument too: versions and limits can differ.
bool ends_the_call(ErrorCode code) {
  return code == ErrorCode::kBadSeries || code == ErrorCode::kDeadlineExceeded ||
         code == ErrorCode::kCancelled;
}

}  // namespace

ClusterStream::ClusterStream(const cluster::Options& where, Endpoint endpoint,
                             api::JobOptions options, Clock::time_point start)
    : JobStream(std::move(options), start),
      where_(where),
      endpoint_(std::move(endpoint)),
      directory_(where),
      // Every node has that baseline.
      weights_(runs_a_model(options_) ? options_.model : "naive"),
      router_(std::random_device()()) {}

ClusterStream::~ClusterStream() {
  for (auto& [address, lane] : lanes_) lane.stream->begin_closing();
}

bool ClusterStream::advance(Clock::time_point deadline) {
  if (const std::optional<cluster::View> view =
          directory_.poll(has_view_ ? Clock::now() : deadline))
    on_view(*view);
  if (!has_view_) return false;
  const Clock::time_point start = Clock::now();
  hand_out();
  const int64_t answered_before = answered();
  std::erase_if(closing_, [](const auto& stream) { return stream->has_closed(); });
  for (auto lane = lanes_.begin(); lane != lanes_.end();) {
    if (poll_lane(lane->first, lane->second)) {
      ++lane;
      continue;
    }
    closing_.emplace_back(std::move(lane->second.stream))->begin_closing();
    lane = lanes_.erase(lane);
  }
  check_for_the_end();
  if (!is_done_ && !waits_for_input() && answered() == answered_before) wait(deadline);
  for (auto& [address, lane] : lanes_)
    lane.stream->count_wait(std::min(seconds_since(start), kMostRoundSeconds));
  return true;
}

void ClusterStream::on_view(const cluster::View& view) {
  cluster::View trusted;
  try {
    trusted = cluster::trusted_part(view, where_, endpoint_.token);
  } catch (const Error&) {
    // Later on, the cluster's own nodes may be restarting.
    if (!has_been_answered_) throw;
  }
  has_view_ = true;
  has_joining_nodes_ =
      std::ranges::count(trusted.nodes, cluster::kJoining, &cluster::NodeRecord::state) > 0;
  try {
    router_.set_nodes(weights_.nodes_among(trusted.nodes));
  } catch (const Error& error) {
    if (!has_joining_nodes_) throw;
    failure_ = error;
  }
}

ClusterStream::Lane& ClusterStream::lane_to(const std::string& address) {
  if (const auto found = lanes_.find(address); found != lanes_.end()) return found->second;
  api::JobOptions options = options_;
  if (!has_been_answered_ && runs_a_model(options)) options.__set_model(weights_.model());
  auto stream = std::make_unique<NodeStream>(endpoint_.of_node(address), std::move(options), start_,
                                             kLanePatience);
  return lanes_.emplace(address, Lane{std::move(stream)}).first->second;
}

void ClusterStream::hand_out() {
  const cluster::Router::HasRoom has_room = [this](const std::string& address) {
    const auto lane = lanes_.find(address);
    return lane == lanes_.end() || (!lane->second.stream->input_has_ended() &&
                                    lane->second.stream->unanswered_bytes() < kMostLaneBytes);
  };
  while (const std::optional<cluster::Router::Assignment> next =
             router_.assign(now_seconds(), has_room)) {
    Lane& lane = lane_to(next->address);
    lane.indexes[lane.stream->add_serialized(spool_.read(next->series))] = next->series;
  }
  // A node checks the options before there is any series.
  if (!has_opened_ && lanes_.empty()) {
    if (const std::optional<std::string> address = router_.next_node(now_seconds(), has_room))
      lane_to(*address);
  }
  // A node that drains is waiting for its job to end.
  for (auto& [address, lane] : lanes_) {
    if (!router_.is_listed(address) || (input_has_ended() && !router_.has_waiting()))
      lane.stream->end_input();
  }
}

bool ClusterStream::poll_lane(const std::string& address, Lane& lane) {
  NodeStream& stream = *lane.stream;
  if (stream.waits_for_input() && Clock::now() < lane.next_idle_poll) return true;
  lane.next_idle_poll = seconds_from_now(kIdlePollSeconds);
  std::vector<api::SeriesResult> results;
  try {
    results = stream.poll(Clock::now());
  } catch (const Error& error) {
    if (ends_the_call(error.code())) throw;
    on_failure(address, error);
    return false;
  }
  if (stream.has_opened() && !has_been_answered_) {
    has_opened_ = true;
    most_series_bytes_ = stream.most_series_bytes();
    if (runs_a_model(options_)) options_.__set_model(stream.model());
  }
  for (api::SeriesResult& result : results) {
    const int64_t index = lane.indexes.extract(result.index).mapped();
    router_.on_answer(address, index, result.status == "ok", now_seconds());
    deliver(index, std::move(result));
    has_been_answered_ = true;
    failure_.reset();
    trouble_start_.reset();
  }
  return !stream.is_done();
}

void ClusterStream::on_failure(const std::string& address, const Error& error) {
  router_.on_failure(address, now_seconds());
  // It is likely the caller's to put right, so no other hides it.
  if (error.code() == ErrorCode::kInvalidArgument) {
    failure_ = error;
  } else if (!is_refused()) {
    failure_ = from_node(address, error);
  }
  check_for_a_node();
}

void ClusterStream::check_for_the_end() {
  progress_.reset();
  for (const auto& [address, lane] : lanes_) {
    if (lane.stream->progress()) progress_ = lane.stream->progress();
  }
  if (has_opened_ && spool_.size() == 0) {
    if (!input_has_ended()) return;
    if (!all_answered_at_) all_answered_at_ = Clock::now();
    is_done_ = lanes_.empty() || seconds_since(*all_answered_at_) > kFarewellSeconds;
    return;
  }
  const auto is_at_work = [&](const Lane& lane) { return !has_opened_ || !lane.indexes.empty(); };
  if (std::ranges::none_of(lanes_ | std::views::values, is_at_work)) check_for_a_node();
}

void ClusterStream::check_for_a_node() {
  if (!router_.all_have_failed()) return;
  // A wrong name or token should fail at once, but a restart in mid-call be ridden out.
  const bool is_worth_waiting = !is_refused() && (has_been_answered_ || has_joining_nodes_);
  if (!trouble_start_) trouble_start_ = Clock::now();
  if (is_worth_waiting && seconds_since(*trouble_start_) < kNoNodeSeconds) return;
  if (failure_) throw Error(*failure_);
  fail(ErrorCode::kUnavailable,
       "{} has no online node{}{}; see `ainode cluster`, and the name under [cluster] on its nodes",
       where_.to_string(), weights_.model().empty() ? "" : " for ", weights_.model());
}

void ClusterStream::wait(Clock::time_point deadline) const {
  std::vector<pollfd> sockets = {directory_.awaited()};
  for (const auto& [address, lane] : lanes_) {
    if (lane.stream->waits_for_input()) continue;
    const std::optional<pollfd> socket = lane.stream->awaited();
    if (!socket) return;
    sockets.push_back(*socket);
  }
  ::poll(sockets.data(), sockets.size(),
         poll_timeout_ms(std::min(deadline, seconds_from_now(kLongestWaitSeconds))));
}

}  // namespace ainode
