#pragma once

#include <map>

#include "ainode/client/job_stream.h"

namespace ainode {

// A JobStream to one node, where it is one job at a time.
class NodeStream final : public JobStream {
 public:
  // How long a node may fail to answer before the call fails.
  struct Patience {
    double silent_seconds;
    // Once the job has opened.
    double unreachable_seconds;
  };

  NodeStream(Endpoint endpoint, api::JobOptions options, Clock::time_point start,
             Patience patience = {60, 5})
      : JobStream(std::move(options), start), endpoint_(std::move(endpoint)), patience_(patience) {}
  ~NodeStream() override;

  // These four are for a caller that has several, and does the waiting itself.

  // What it waits for; nothing if it can go on at once.
  std::optional<pollfd> awaited() const;
  void count_wait(double seconds) { seconds_waited_ += seconds; }
  // Starts the destructor's short wait now. Nothing else may follow.
  void begin_closing();
  bool has_closed() const { return Clock::now() >= close_by_; }

 protected:
  void on_added(int64_t index) override;
  bool advance(Clock::time_point deadline) override;

 private:
  enum class Call : uint8_t { kNone, kHandshake, kOpen, kExchange };

  // The job on the node. Another takes its place if the node forgets it.
  struct RemoteJob {
    std::string id;
    // For each unanswered series, by its place in this job, the caller's index.
    std::map<int64_t, int64_t> indexes;
    int64_t offered = 0;
    int64_t accepted = 0;
    int64_t received = 0;
    int64_t credit = 0;
    // The series whose size the last exchange gave, so that the credit is for it.
    int64_t announced = -1;
    bool has_failed = false;
    // The calls refused for lack of room since the job last got anywhere, and the first one's time.
    int refusals = 0;
    Clock::time_point first_refusal;
  };

  // Answers the series itself if the node would refuse its frame.
  void offer(RemoteJob& job, int64_t index);
  void send_next_call();
  void send_exchange(RemoteJob& job, Connection& connection) const;
  bool receive_reply(Clock::time_point deadline);
  void on_handshake(const api::HandshakeReply& reply);
  void on_open(const api::JobStatus& status);
  void on_exchange(RemoteJob& job, api::ExchangeReply reply);
  // Throws unless it is worth trying again.
  void recover(const Error& error, bool connection_is_lost);
  void wait_for_room(RemoteJob& job, const Error& refusal);
  void skip_last_replies(Clock::time_point deadline);

  const Endpoint endpoint_;
  const Patience patience_;

  std::optional<Connection> connection_;
  Call call_ = Call::kNone;
  Call last_answered_ = Call::kNone;
  // For its reply. A caller that pauses between polls is no fault of the node.
  double seconds_waited_ = 0;
  Clock::time_point last_call_ = Clock::now();
  Clock::time_point last_advance_ = Clock::now();
  std::optional<RemoteJob> job_;

  int jobs_lost_in_a_row_ = 0;
  std::optional<Clock::time_point> trouble_start_;
  Clock::time_point next_attempt_;

  int last_replies_ = 0;
  Clock::time_point close_by_;
};

}  // namespace ainode
