#include "ainode/node/service/handlers.h"

#include <thrift/processor/TMultiplexedProcessor.h>
#include <unistd.h>

#include "ainode/common/os/cpu_isa.h"
#include "ainode/node/service/convert.h"
#include "gen/Admin.h"
#include "gen/Forecaster.h"
#include "gen/ainode_constants.h"

namespace ainode {
namespace {

template <typename Call>
void answer(const NodeAccess& services, const Call& call) {
  try {
    call();
  } catch (const std::exception& failure) {
    const Error error = as_error(failure);
    services.metrics.count_error(error.code());
    throw to_wire(error);
  }
}

class ForecasterHandler final : public api::ForecasterIf {
 public:
  ForecasterHandler(const NodeAccess& services, const Stream& stream, Caller& caller,
                    CallMemory& room)
      : services_(services), jobs_(services.jobs), stream_(stream), caller_(caller), room_(room) {}

  void handshake(api::HandshakeReply& reply, const api::HandshakeRequest& request) override {
    answer(services_, [&] { log_in(request.token); });
    reply.__set_max_frame_bytes(frame_limit_bytes(services_.limits));
    reply.__set_api_version(api::g_ainode_constants.API_VERSION);
    reply.__set_node_version(AINODE_VERSION);
    reply.__set_capabilities(job_option_names());
  }

  void forecast(api::ForecastReply& reply, const api::ForecastRequest& request) override {
    answer(services_, [&] { run_whole_job(reply, request); });
  }

  void open_job(api::JobStatus& status, const api::JobOptions& options) override {
    answer(services_, [&] { status = to_wire(jobs_.open(options_of(options))->status()); });
  }

  void exchange(api::ExchangeReply& reply, const api::ExchangeRequest& request) override {
    answer(services_, [&] {
      const std::shared_ptr<Job> job = jobs_.find(request.job_id);
      require_own(job->status());
      std::vector<SeriesGroup> series = from_wire(request.series);
      const ExchangeReply exchanged = job->exchange(
          {request.sequence, series, request.end_of_input, request.acknowledged,
           Milliseconds(request.max_wait_ms), request.stop, request.next_series_bytes,
           [this](int64_t bytes) { return room_.take_for_reply(CallMemory::kCopies * bytes); }});
      reply.__set_status(to_wire(exchanged.status));
      reply.__set_accepted(exchanged.accepted);
      // Thrift's setters copy.
      reply.results = to_wire(exchanged.results);
      reply.__isset.results = true;
      reply.__set_credit(exchanged.credit);
      if (!exchanged.partial_results.empty())
        reply.__set_partial_results(to_wire(exchanged.partial_results));
    });
  }

  void job_status(api::JobStatus& status, const std::string& job_id) override {
    answer(services_, [&] {
      const JobStatus found = jobs_.status(job_id);
      require_own(found);
      status = to_wire(found);
    });
  }

  void close_job(const std::string& job_id) override {
    answer(services_, [&] {
      if (const std::shared_ptr<Job> job = jobs_.look_up(job_id)) require_own(job->status());
      jobs_.close(job_id);
    });
  }

  void list_models(std::vector<api::ModelInfo>& models) override {
    answer(services_, [&] { models = to_wire(services_.models.list()); });
  }

 private:
  JobOptions options_of(const api::JobOptions& wire) const {
    JobOptions options = from_wire(wire);
    options.user = caller_.user;
    return options;
  }

  void require_own(const JobStatus& job) const {
    if (caller_.may_use_job_of(job.user)) return;
    fail(ErrorCode::kPermissionDenied, "the job belongs to another user of the node's machine");
  }

  void log_in(const std::string& token) {
    caller_.rights = std::max(caller_.rights, services_.auth.rights_of(token));
    if (caller_.rights != Rights::kNone) return;
    fail(ErrorCode::kUnauthenticated, "{}; set AINODE_TOKEN to one under its [auth]",
         token.empty() ? "the node needs a token" : "the node does not know this token");
  }

  void run_whole_job(api::ForecastReply& reply, const api::ForecastRequest& request) {
    int64_t reply_bytes = 0;
    const auto add_to_reply = [&](int64_t bytes) {
      reply_bytes += bytes;
      if (reply_bytes > api::g_ainode_constants.MAX_FRAME_BYTES - kKiB) {
        fail(ErrorCode::kResourceExhausted,
             "the results do not fit one frame; send fewer series, or use open_job and exchange");
      }
      // The reply is in memory twice: as Thrift's structures, and as the frame.
      room_.take(2 * bytes);
    };
    const int64_t empty_bytes = SeriesResult().size_bytes();
    add_to_reply(std::ssize(request.series) * empty_bytes);
    std::vector<SeriesGroup> series = from_wire(request.series);
    reply.__set_results(std::vector<api::SeriesResult>(series.size()));
    const auto on_result = [&](const SeriesResult& result) {
      add_to_reply(result.size_bytes() - empty_bytes);
      reply.results[result.index] = to_wire(result);
    };
    const auto on_wait = [this] {
      if (stream_.has_hung_up()) fail(ErrorCode::kCancelled, "the client hung up");
    };
    reply.__set_model(jobs_.run(options_of(request.options), series, on_result, on_wait).model);
  }

  const NodeAccess& services_;
  JobTable& jobs_;
  const Stream& stream_;
  Caller& caller_;
  CallMemory& room_;
};

class AdminHandler final : public api::AdminIf {
 public:
  AdminHandler(const NodeAccess& services, const Stream& stream, const Caller& caller)
      : services_(services), stream_(stream), caller_(caller) {}

  void status(api::NodeStatus& reply) override {
    answer(services_, [&] {
      const DispatcherStatus pools = services_.pools.status();
      reply.__set_node_version(AINODE_VERSION);
      reply.__set_pid(getpid());
      reply.__set_state(services_.jobs.is_draining() ? "draining" : "serving");
      reply.__set_jobs(services_.jobs.count());
      reply.__set_cpu_isa(std::string(name_of(cpu_isa())));
      reply.__set_devices(to_wire(pools.devices));
      reply.__set_pools(to_wire(pools.pools));
      if (const auto iotdb = services_.describe_iotdb()) reply.__set_iotdb(*iotdb);
      if (const auto cluster = services_.describe_cluster()) reply.__set_cluster(*cluster);
      if (!pools.gpu_note.empty()) reply.__set_gpu(pools.gpu_note);
    });
  }

  void list_jobs(std::vector<api::JobStatus>& jobs) override {
    answer(services_, [&] {
      std::vector<JobStatus> all = services_.jobs.list();
      std::erase_if(all, [&](const JobStatus& job) { return !caller_.may_use_job_of(job.user); });
      jobs = to_wire(all);
    });
  }

  void cancel_job(api::JobStatus& status, const std::string& job_id) override {
    answer(services_, [&] { status = to_wire(services_.jobs.cancel(job_id)); });
  }

  void add_model(const std::string& id, const std::string& source) override {
    change_models(&ModelAdmin::add, id, source, "");
  }
  void add_adapter(const std::string& id, const std::string& source,
                   const std::string& base) override {
    change_models(&ModelAdmin::add, id, source, base);
  }
  void pull_model(const std::string& id) override { change_models(&ModelAdmin::pull, id); }
  void remove_model(const std::string& id) override { change_models(&ModelAdmin::remove, id); }
  void load_model(const std::string& id, const std::string& device) override {
    change_models(&ModelAdmin::load, id, device);
  }
  void unload_model(const std::string& id) override { change_models(&ModelAdmin::unload, id, ""); }

  void stop() override {
    if (services_.jobs.drain()) services_.on_stop();
  }

 private:
  void change_models(auto change, const auto&... arguments) {
    const ModelAdmin::OnWait on_wait = [this] {
      if (stream_.has_hung_up()) fail(ErrorCode::kCancelled, "the client hung up");
      if (services_.jobs.is_draining())
        fail(ErrorCode::kCancelled, "the node is stopping; try again once it is back");
    };
    const std::shared_ptr<void> awake = services_.jobs.keep_awake();
    answer(services_, [&] {
      on_wait();
      (services_.models.*change)(arguments..., on_wait);
    });
  }

  const NodeAccess& services_;
  const Stream& stream_;
  const Caller& caller_;
};

}  // namespace

std::shared_ptr<apache::thrift::TProcessor> make_processor(const NodeAccess& services,
                                                           const Stream& stream, Caller& caller,
                                                           CallMemory& room) {
  auto processor = std::make_shared<apache::thrift::TMultiplexedProcessor>();
  processor->registerDefault(std::make_shared<api::ForecasterProcessor>(
      std::make_shared<ForecasterHandler>(services, stream, caller, room)));
  processor->registerProcessor("Admin",
                               std::make_shared<api::AdminProcessor>(
                                   std::make_shared<AdminHandler>(services, stream, caller)));
  return processor;
}

}  // namespace ainode
