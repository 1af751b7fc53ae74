#include "ainode/node/iotdb/handler.h"

#include "ainode/common/base/log.h"
#include "ainode/node/iotdb/forecast.h"

namespace ainode::iotdb {
namespace {

constexpr int64_t kDefaultOutputLength = 96;
constexpr size_t kMostLoggedOptions = 100;

// `failed` is the statement's code for an error that has none of its own.
wire::Status status_of(Code failed, const std::function<void()>& statement,
                       std::string_view on_success = "") {
  try {
    statement();
    return make_status(Code::kSuccess, on_success);
  } catch (const StatusError& error) {
    return make_status(error.status(), error.what());
  } catch (const std::exception& failure) {
    const Error error = as_error(failure);
    return make_status(error.code() == ErrorCode::kUnknownModel ? Code::kNoSuchModel : failed,
                       error.what());
  }
}

class Handler final : public wire::AINodeIf {
 public:
  Handler(Shared& shared, const Stream& stream, CallMemory& room)
      : shared_(shared), stream_(stream), peer_(stream.peer()), room_(room) {}

  // It takes no lock that a forecast holds, so that no load delays it.
  void getAIHeartbeat(wire::HeartbeatReply& reply, const wire::HeartbeatRequest& request) override {
    reply.timestamp = request.timestamp;
    reply.status = "Running";
    if (request.wants_load) reply.__set_load(shared_.load_sampler.sample());
  }

  void stopAINode(wire::Status& status) override {
    bool is_removed = false;
    const auto note_removal = [&] {
      require_admin();
      AINODE_LOG(INFO) << "the IoTDB cluster has removed the node";
      is_removed = true;
      shared_.membership.note_removal();
    };
    status = status_of(Code::kInternal, note_removal, "the node is stopping");
    // It stops even if the removal could not be written down.
    if (is_removed && shared_.node.jobs.drain()) shared_.node.on_stop();
  }

  void forecast(wire::ForecastReply& reply, const wire::ForecastRequest& request) override {
    reply.status = status_of(Code::kInternal, [&] {
      if (!trim(request.history_covariates).empty() || !trim(request.future_covariates).empty()) {
        fail_invalid(
            "this node cannot read HISTORY_COVS or FUTURE_COVS; leave them out, or select the "
            "covariates as further series of a tree FORECAST with chronos2");
      }
      const CallOptions options(request.__isset.options ? request.options
                                                        : request.options_until_2_0_8);
      // No option changes the length here, since the DataNode takes only the one that it asked for.
      reply.results = {predict(request.model_id, request.input, request.output_length, options)};
    });
  }

  void inference(wire::ForecastReply& reply, const wire::InferenceRequest& request) override {
    reply.status = status_of(Code::kInternal, [&] {
      const CallOptions options(request.attributes);
      reply.results = {predict(request.model_id, request.input,
                               options.output_length.value_or(kDefaultOutputLength), options)};
    });
  }

  void showModels(wire::ModelsReply& reply, const wire::ModelRequest& request) override {
    const auto list = [&] {
      for (const ModelCalls::Row& row : shared_.models.list()) {
        if (!request.model_id.empty() && row.id != request.model_id) continue;
        reply.model_ids.push_back(row.id);
        reply.types[row.id] = row.type;
        reply.categories[row.id] = row.category;
        reply.states[row.id] = row.state;
      }
    };
    reply.status = status_of(Code::kInternal, list, "the models are listed");
  }

  void registerModel(wire::RegisterModelReply& reply,
                     const wire::RegisterModelRequest& request) override {
    reply.status = status_of(Code::kCreateFailed, [&] {
      require_admin();
      shared_.models.create(request.model_id, request.uri, watch());
    });
  }

  void deleteModel(wire::Status& status, const wire::ModelRequest& request) override {
    status = status_of(Code::kDropFailed, [&] {
      require_admin();
      shared_.models.drop(request.model_id, watch());
    });
  }

  void showAIDevices(wire::DevicesReply& reply) override {
    reply.status = status_of(Code::kInternal, [&] { reply.types = shared_.loader.device_types(); });
  }

  void loadModel(wire::Status& status, const wire::LoadRequest& request) override {
    status = status_of(
        Code::kLoadFailed,
        [&] {
          require_admin();
          shared_.loader.load(shared_.models.find(request.model_id, watch()), request.device_ids);
        },
        "SHOW LOADED MODELS counts the model once it is ready");
  }

  void unloadModel(wire::Status& status, const wire::LoadRequest& request) override {
    status = status_of(
        Code::kUnloadFailed,
        [&] {
          require_admin();
          shared_.loader.unload(shared_.models.find(request.model_id, watch()), request.device_ids);
        },
        "the model goes once its calls are answered");
  }

  void showLoadedModels(wire::LoadedModelsReply& reply,
                        const wire::LoadedModelsRequest& request) override {
    reply.status = status_of(
        Code::kInternal, [&] { reply.instances = shared_.loader.instances(request.device_ids); });
  }

  void createTuningTask(wire::Status& status, const wire::TuningRequest& /*request*/) override {
    status = make_status(Code::kCreateFailed,
                         "ainode does not fine-tune; tune the model elsewhere, then run CREATE "
                         "MODEL id USING URI 'file:///FOLDER'");
  }

 private:
  // The protocol has no login, so only the users of this machine can be told apart.
  void require_admin() const {
    if (!peer_.is_on_this_machine || peer_.is_own_user() || peer_.is_one_of(shared_.options.user))
      return;
    fail(ErrorCode::kPermissionDenied,
         "{} of the AINode's machine may only forecast; run the node as IoTDB's user, or name that "
         "one as user under [iotdb]{}",
         peer_.user ? formatted("the user '{}'", peer_.user_name()) : "an unknown user",
         kInTheConfig);
  }

  // Ends a call that begins now when nobody waits for it any more, or soon would not.
  ModelAdmin::OnWait watch() const {
    const double seconds = shared_.options.timeout_seconds;
    return [this, seconds, deadline = seconds_from_now(seconds)] {
      if (stream_.has_hung_up()) fail(ErrorCode::kCancelled, "the DataNode hung up");
      if (Clock::now() < deadline) return;
      fail(ErrorCode::kDeadlineExceeded,
           "the call took over {:.12g} seconds, which is timeout_seconds under [iotdb]. A model "
           "that SHOW MODELS calls activating is still being downloaded, and `ainode status` shows "
           "the node's load",
           seconds);
    };
  }

  std::string predict(const std::string& model, std::string_view input, int64_t horizon,
                      const CallOptions& options) {
    const ModelAdmin::OnWait on_wait = watch();
    ForecastCall call{
        .model = shared_.models.find(model, on_wait), .horizon = horizon, .options = options};
    // Placing the rows copies them twice.
    call.input = read_tsblock(input, shared_.node.limits.max_frame_bytes,
                              [this](int64_t bytes) { room_.take(2 * bytes); });
    log_ignored(options);
    return write_tsblock(run_forecast(shared_.node.jobs, std::move(call), on_wait));
  }

  // IoTDB has no way to warn its client.
  void log_ignored(const CallOptions& options) {
    for (const std::string& key : options.ignored_keys) {
      const std::scoped_lock lock(shared_.mutex);
      if (is_plain_name(key) && shared_.logged_options.size() < kMostLoggedOptions &&
          shared_.logged_options.insert(key).second) {
        AINODE_LOG(WARNING) << "IoTDB's calls have the option " << key
                            << ", which the node ignores";
      }
    }
  }

  Shared& shared_;
  const Stream& stream_;
  const Peer peer_;
  CallMemory& room_;
};

}  // namespace

wire::Status make_status(Code code, std::string_view message) {
  wire::Status status;
  status.code = static_cast<int32_t>(code);
  if (!message.empty()) status.__set_message(std::string(message));
  return status;
}

std::shared_ptr<wire::AINodeIf> make_handler(Shared& shared, const Stream& stream,
                                             CallMemory& room) {
  return std::make_shared<Handler>(shared, stream, room);
}

}  // namespace ainode::iotdb
