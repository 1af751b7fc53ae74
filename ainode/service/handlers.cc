#include "ainode/service/handlers.h"

#include <poll.h>
#include <thrift/processor/TMultiplexedProcessor.h>
#include <unistd.h>

#include "ainode/base/log.h"
#include "ainode/service/convert.h"
#include "gen/Admin.h"
#include "gen/Forecaster.h"
#include "gen/ainode_constants.h"

namespace ainode {
namespace {

template <typename Call>
void answer(const Call& call) {
  try {
    call();
  } catch (const std::exception& error) {
    throw to_wire(as_error(error));
  }
}

bool has_hung_up(int socket) {
  pollfd polled{.fd = socket, .events = POLLRDHUP};
  return poll(&polled, 1, 0) > 0;
}

// A job that is closed with its scope.
class ScopedJob {
 public:
  ScopedJob(Jobs& jobs, const JobOptions& options) : jobs_(jobs), job_(jobs.open(options)) {}
  ScopedJob(const ScopedJob&) = delete;
  ScopedJob& operator=(const ScopedJob&) = delete;
  ~ScopedJob() { jobs_.close(job_->status().job_id); }

  Job* operator->() const { return job_.get(); }

 private:
  Jobs& jobs_;
  std::shared_ptr<Job> job_;
};

class ForecasterHandler final : public api::ForecasterIf {
 public:
  ForecasterHandler(Jobs& jobs, int socket) : jobs_(jobs), socket_(socket) {}

  void handshake(api::HandshakeReply& reply, const api::HandshakeRequest& /*request*/) override {
    reply.__set_api_version(api::g_ainode_constants.API_VERSION);
    reply.__set_node_version(AINODE_VERSION);
    reply.__set_capabilities(job_option_names());
  }

  void forecast(api::ForecastReply& reply, const api::ForecastRequest& request) override {
    answer([&] { run_whole_job(reply, request); });
  }

  void open_job(api::JobStatus& status, const api::JobOptions& options) override {
    answer([&] { status = to_wire(jobs_.open(from_wire(options))->status()); });
  }

  void exchange(api::ExchangeReply& reply, const api::ExchangeRequest& request) override {
    answer([&] {
      const std::vector<Series> series = from_wire(request.series);
      const ExchangeReply exchanged =
          jobs_.find(request.job_id)
              ->exchange({request.sequence, series, request.end_of_input, request.acknowledged,
                          Milliseconds(request.max_wait_ms)});
      reply.__set_status(to_wire(exchanged.status));
      reply.__set_accepted(exchanged.accepted);
      reply.__set_results(to_wire(exchanged.results));
      reply.__set_credit(exchanged.credit);
    });
  }

  void close_job(const std::string& job_id) override {
    answer([&] { jobs_.close(job_id); });
  }

 private:
  void run_whole_job(api::ForecastReply& reply, const api::ForecastRequest& request) {
    const std::vector<Series> series = from_wire(request.series);
    const ScopedJob job(jobs_, from_wire(request.options));
    reply.__set_model(job->status().model);
    reply.__set_results(std::vector<api::SeriesResult>(series.size()));

    ExchangeRequest next{.end_of_input = true, .max_wait = Milliseconds(100)};
    int64_t room_bytes = api::g_ainode_constants.MAX_FRAME_BYTES - kKiB;
    while (true) {
      next.series = std::span(series).subspan(next.sequence);
      const ExchangeReply exchanged = job->exchange(next);
      if (exchanged.status.error) throw Error(*exchanged.status.error);
      for (const SeriesResult& result : exchanged.results) {
        reply.results[result.index] = to_wire(result);
        room_bytes -= result.size_bytes();
      }
      if (room_bytes < 0) {
        fail(ErrorCode::kResourceExhausted,
             "the results do not fit one frame; send fewer series, or use open_job and exchange");
      }
      if (exchanged.status.state == JobState::kCompleted) return;
      if (has_hung_up(socket_)) fail(ErrorCode::kCancelled, "the client hung up");
      next.sequence = exchanged.accepted;
      next.acknowledged += std::ssize(exchanged.results);
    }
  }

  Jobs& jobs_;
  int socket_;
};

class AdminHandler final : public api::AdminIf {
 public:
  explicit AdminHandler(Services services) : services_(std::move(services)) {}

  void status(api::NodeStatus& reply) override {
    answer([&] {
      const PoolsStatus pools = services_.pools.status();
      reply.__set_node_version(AINODE_VERSION);
      reply.__set_pid(getpid());
      reply.__set_state(services_.jobs.is_draining() ? "draining" : "serving");
      reply.__set_jobs(services_.jobs.count());
      reply.__set_devices(to_wire(pools.devices));
      reply.__set_pools(to_wire(pools.pools));
    });
  }

  void stop() override {
    if (services_.jobs.drain()) services_.on_stop();
  }

 private:
  Services services_;
};

// Thrift's server catches only its own exceptions; any other would end the node.
class Processor final : public apache::thrift::TMultiplexedProcessor {
 public:
  using Protocol = std::shared_ptr<apache::thrift::protocol::TProtocol>;

  bool process(Protocol in, Protocol out, void* context) override {
    try {
      return TMultiplexedProcessor::process(std::move(in), std::move(out), context);
    } catch (const apache::thrift::TException&) {
      throw;
    } catch (const std::exception& error) {
      AINODE_LOG(WARNING) << "closing a connection: " << error.what();
      return false;
    }
  }
};

}  // namespace

std::shared_ptr<apache::thrift::TProcessor> make_processor(const Services& services, int socket) {
  auto processor = std::make_shared<Processor>();
  processor->registerDefault(std::make_shared<api::ForecasterProcessor>(
      std::make_shared<ForecasterHandler>(services.jobs, socket)));
  processor->registerProcessor(
      "Admin", std::make_shared<api::AdminProcessor>(std::make_shared<AdminHandler>(services)));
  return processor;
}

}  // namespace ainode
