#include "ainode/client/node_stream.h"

#include <thrift/protocol/TProtocolDecorator.h>

#include <algorithm>
#include <deque>
#include <thread>

#include "ainode/common/net/serialize.h"
#include "gen/ainode_constants.h"

namespace ainode {
namespace {

// Sent before the node has said how many it has room for.
constexpr int64_t kFirstCredit = 256;
// Small enough to fit a Unix socket's buffer, and for the node to work on a call's series while
// they are in its processor's cache.
constexpr int64_t kCallBytes = 384 * kKiB;
constexpr int64_t kWaitMs = 100;
// Enough for a waiting exchange to end, and short enough for a cancelled query to wait out.
constexpr double kCloseSeconds = 0.12;
constexpr double kRetrySeconds = 0.1;
// Half of the time for which a node waits in the middle of a frame.
constexpr double kLongestPauseSeconds = 5;
// The user's own node may have to drain before the next one can start.
constexpr double kLongPatienceSeconds = 60;
// Without a result in between. It ends a call whose series make the node die.
constexpr int kMostJobsLost = 5;

// The names of the fields that are set, read off Thrift's own writer.
class FieldNames final : public apache::thrift::protocol::TProtocolDecorator {
 public:
  FieldNames() : TProtocolDecorator(MemoryProtocol().get()) {}
  uint32_t writeFieldBegin_virt(const char* name, apache::thrift::protocol::TType /*type*/,
                                int16_t /*id*/) override {
    names.emplace_back(name);
    return 0;
  }
  std::vector<std::string> names;
};

}  // namespace

NodeStream::~NodeStream() {
  begin_closing();
  skip_last_replies(close_by_);
}

void NodeStream::begin_closing() try {
  const std::optional<RemoteJob> job = std::exchange(job_, std::nullopt);
  if (!job || !connection_) return;
  close_by_ = seconds_from_now(kCloseSeconds);
  last_replies_ = call_ == Call::kNone ? 1 : 2;
  connection_->send([&](auto& stubs) { stubs.forecaster.send_close_job(job->id); });
  skip_last_replies(Clock::now());
} catch (const std::exception&) {
  // Destructors call this, and the lease ends the job.
  last_replies_ = 0;
}

void NodeStream::skip_last_replies(Clock::time_point deadline) {
  try {
    while (last_replies_ > 0 && connection_ && connection_->receive(deadline, [](auto&) {}))
      --last_replies_;
  } catch (const std::exception&) {
    // The lease ends the job.
    last_replies_ = 0;
  }
}

void NodeStream::on_added(int64_t index) {
  if (job_) offer(*job_, index);
}

void NodeStream::offer(RemoteJob& job, int64_t index) {
  if (spool_.bytes_of(index) <= most_series_bytes_) {
    job.indexes[job.offered++] = index;
  } else {
    refuse(index, deserialize<api::Series>(spool_.read(index)).key, spool_.bytes_of(index));
  }
}

bool NodeStream::advance(Clock::time_point deadline) {
  std::this_thread::sleep_until(std::min(next_attempt_, deadline));
  if (Clock::now() < next_attempt_) return false;
  // A node gives up on a call whose rest does not come, so after a pause it is made afresh.
  if (call_ == Call::kExchange && seconds_since(last_advance_) > kLongestPauseSeconds) {
    connection_.reset();
    call_ = Call::kNone;
  }
  const std::shared_ptr<void> on_return(nullptr,
                                        [this](void* /*none*/) { last_advance_ = Clock::now(); });
  try {
    if (call_ == Call::kNone) send_next_call();
    if (!receive_reply(deadline)) return false;
    // The node can work on these while the caller takes up its results.
    if (connection_ && job_ && job_->credit > 0 && job_->accepted < job_->offered) {
      send_next_call();
      if (connection_) connection_->start_sending();
    }
  } catch (const ConnectionLost& error) {
    recover(error, true);
  } catch (const Error& error) {
    recover(error, false);
  }
  return true;
}

std::optional<pollfd> NodeStream::awaited() const {
  if (Clock::now() < next_attempt_) return pollfd{.fd = -1};
  if (!connection_ || call_ == Call::kNone) return std::nullopt;
  return connection_->awaited();
}

void NodeStream::send_next_call() {
  // A job that its own client let lapse says nothing against the node.
  const auto silence = Clock::now() - std::exchange(last_call_, Clock::now());
  if (options_.lease_ms > 0 && silence > Milliseconds(options_.lease_ms)) jobs_lost_in_a_row_ = 0;
  if (!connection_) {
    connection_.emplace(endpoint_.connect());
    call_ = Call::kHandshake;
  } else if (!job_) {
    connection_->send([&](auto& stubs) { stubs.forecaster.send_open_job(options_); });
    call_ = Call::kOpen;
  } else {
    send_exchange(*job_, *connection_);
    call_ = Call::kExchange;
  }
  seconds_waited_ = 0;
}

void NodeStream::send_exchange(RemoteJob& job, Connection& connection) const {
  api::ExchangeRequest request;
  request.__set_job_id(job.id);
  request.__set_sequence(job.accepted);
  request.__set_acknowledged(job.received);
  std::vector<std::string_view> series;
  std::deque<std::string> from_file;
  const int64_t end = job.accepted + std::min(job.credit, job.offered - job.accepted);
  int64_t next = job.accepted;
  for (int64_t bytes = 0; next < end && bytes < kCallBytes; ++next) {
    const int64_t index = job.indexes.at(next);
    const int64_t series_bytes = spool_.bytes_of(index);
    // A large series waits here, and not in the node's memory, until the node has room for it.
    if (series_bytes > kBatchBytes && (next > job.accepted || job.announced != next)) break;
    bytes += series_bytes;
    // A lone series is sent even so, should the node have come back with a lower limit.
    if (bytes > most_series_bytes_ && next > job.accepted) break;
    const std::optional<std::string_view> held = spool_.view(index);
    series.push_back(held ? *held : std::string_view(from_file.emplace_back(spool_.read(index))));
  }
  request.__set_end_of_input(input_has_ended() && next == job.offered);
  job.announced = next < job.offered ? next : -1;
  if (next < job.offered) request.__set_next_series_bytes(spool_.bytes_of(job.indexes.at(next)));
  const bool has_more_to_send = next < end;
  request.__set_max_wait_ms(has_more_to_send || waits_for_input() ? 0 : kWaitMs);
  connection.send_exchange(request, series);
}

bool NodeStream::receive_reply(Clock::time_point deadline) {
  AINODE_ASSERT(connection_.has_value());
  const Clock::time_point start = Clock::now();
  const bool has_come = connection_->receive(deadline, [&](Connection::Stubs& stubs) {
    const Call call = std::exchange(call_, Call::kNone);
    last_answered_ = call;
    if (call == Call::kHandshake) {
      api::HandshakeReply reply;
      stubs.forecaster.recv_handshake(reply);
      on_handshake(reply);
    } else if (call == Call::kOpen) {
      api::JobStatus status;
      stubs.forecaster.recv_open_job(status);
      on_open(status);
    } else if (job_) {
      api::ExchangeReply reply;
      stubs.forecaster.recv_exchange(reply);
      on_exchange(*job_, std::move(reply));
    }
  });
  seconds_waited_ += seconds_since(start);
  if (!has_come && seconds_waited_ > patience_.silent_seconds) {
    endpoint_.fail_unreachable(formatted("silent for {:.12g} seconds", patience_.silent_seconds));
  }
  return has_come;
}

void NodeStream::on_handshake(const api::HandshakeReply& reply) {
  most_series_bytes_ = (reply.__isset.max_frame_bytes ? reply.max_frame_bytes
                                                      : api::g_ainode_constants.MAX_FRAME_BYTES) -
                       kKiB;
  FieldNames fields;
  options_.write(&fields);
  for (const std::string& name : fields.names) {
    if (std::ranges::count(reply.capabilities, name) > 0) continue;
    fail_invalid("the node at {} is version {}, which does not know {}; upgrade and restart it",
                 endpoint_.address.to_string(), reply.node_version, name);
  }
}

void NodeStream::on_open(const api::JobStatus& status) {
  // Should the job have to be opened again, its rows must come from the same weights.
  if (status.__isset.model) options_.__set_model(status.model);
  RemoteJob& job = job_.emplace(RemoteJob{.id = status.job_id, .credit = kFirstCredit});
  for (const int64_t index : spool_.indexes()) offer(job, index);
  has_opened_ = true;
}

void NodeStream::on_exchange(RemoteJob& job, api::ExchangeReply reply) {
  trouble_start_.reset();
  // A first download may have settled the revision.
  if (reply.status.__isset.model) options_.__set_model(reply.status.model);
  progress_ = reply.status.__isset.progress ? std::optional(reply.status.progress) : std::nullopt;
  job.has_failed = reply.status.__isset.error;
  if (job.has_failed) throw from_wire(reply.status.error);

  const auto require = [](bool holds) {
    if (!holds) fail(ErrorCode::kInternal, "the node's reply does not match the series sent");
  };
  require(reply.accepted >= job.accepted && reply.accepted <= job.offered);
  if (reply.accepted > job.accepted || !reply.results.empty()) job.refusals = 0;
  job.accepted = reply.accepted;
  job.credit = std::max<int64_t>(reply.credit, 0);
  for (api::SeriesResult& result : reply.results) {
    const auto entry = job.indexes.extract(result.index);
    require(!entry.empty() && result.index < job.accepted);
    deliver(entry.mapped(), std::move(result));
    ++job.received;
    jobs_lost_in_a_row_ = 0;
  }
  is_done_ = reply.status.state == "completed";
  require(!is_done_ || job.received == job.offered);
}

// A job under way rides out a node that has no room for a call.
void NodeStream::wait_for_room(RemoteJob& job, const Error& refusal) {
  // The job may have spent most of that time waiting for credit, which is no refusal.
  constexpr int kFewestRefusals = 10;
  if (job.refusals++ == 0) job.first_refusal = Clock::now();
  if (job.refusals >= kFewestRefusals && seconds_since(job.first_refusal) > kLongPatienceSeconds)
    throw refusal;
  // So that the next call has no series, gets through, and renews the lease.
  job.credit = 0;
  // A node closes a connection that it has no room for. Any other keeps its place in line.
  if (last_answered_ != Call::kExchange) connection_.reset();
  next_attempt_ = seconds_from_now(kRetrySeconds);
}

void NodeStream::recover(const Error& error, bool connection_is_lost) {
  if (error.code() == ErrorCode::kUnknownJob) {
    job_.reset();
    if (++jobs_lost_in_a_row_ < kMostJobsLost) return;
    endpoint_.fail_unreachable(formatted("it lost the job {} times in a row", kMostJobsLost));
  }
  // Only a draining node refuses to open a job with this code.
  const bool is_draining =
      error.code() == ErrorCode::kUnavailable && connection_ && !job_ && call_ == Call::kNone;
  if (error.code() == ErrorCode::kResourceExhausted && job_ && !job_->has_failed) {
    wait_for_room(*job_, error);
    return;
  }
  if (!connection_is_lost && !is_draining) throw error;

  // A mistyped address should fail at once, but a restart in mid-call be ridden out.
  double patience = has_opened_ ? patience_.unreachable_seconds : 0;
  if (endpoint_.is_own) patience = kLongPatienceSeconds;
  if (!trouble_start_) trouble_start_ = Clock::now();
  if (seconds_since(*trouble_start_) >= patience) {
    if (!connection_is_lost) throw error;
    endpoint_.fail_unreachable(error.what());
  }
  connection_.reset();
  call_ = Call::kNone;
  next_attempt_ = seconds_from_now(kRetrySeconds);
}

}  // namespace ainode
