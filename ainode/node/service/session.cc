#include "ainode/node/service/session.h"

#include <thrift/TProcessor.h>

#include "ainode/common/net/bounded_input.h"
#include "ainode/common/net/serialize.h"
#include "ainode/node/service/convert.h"
#include "ainode/node/service/handlers.h"

namespace ainode {
namespace {

namespace protocol = apache::thrift::protocol;

// Its method is without the service.
struct Call : CallHead {
  Rights needs = Rights::kForecast;
};

Call read_call(std::string_view frame) {
  Call call{read_call_head(*MemoryProtocol(frame).get())};
  if (call.method == "handshake") call.needs = Rights::kNone;
  // Whatever names a service, so that no spelling of Admin gets past.
  if (const size_t colon = call.method.rfind(':'); colon != std::string::npos) {
    call.method.erase(0, colon + 1);
    const bool only_reads = call.method == "status" || call.method == "list_jobs";
    call.needs = only_reads ? Rights::kGuest : Rights::kAdmin;
  }
  return call;
}

// Field 1 is the NodeError of every method's reply, and the message of Thrift's own exception.
std::string error_reply(const Call& call, const Error& error) {
  const MemoryProtocol memory;
  protocol::TProtocol& out = *memory.get();
  const bool is_call = !call.method.empty();
  out.writeMessageBegin(call.method, is_call ? protocol::T_REPLY : protocol::T_EXCEPTION,
                        call.sequence);
  out.writeFieldBegin("", is_call ? protocol::T_STRUCT : protocol::T_STRING, 1);
  is_call ? to_wire(error).write(&out) : out.writeString(error.what());
  out.writeFieldStop();
  return memory.take_written();
}

Error lacking(Rights rights) {
  if (rights == Rights::kNone) {
    return {ErrorCode::kUnauthenticated, "the node needs a token; call handshake with it first"};
  }
  if (rights == Rights::kGuest) {
    return {ErrorCode::kPermissionDenied,
            "that is an admin call, which only the user who runs the node and root may make; run "
            "it as one of them, or give the node an admin_token under [auth]"};
  }
  return {ErrorCode::kPermissionDenied,
          "that is an admin call; set AINODE_TOKEN to the admin_token under the node's [auth]"};
}

class Session final : public FrameHandler {
 public:
  Session(const Stream& stream, CallMemory& room, Caller caller, const NodeAccess& services)
      : services_(services),
        room_(room),
        caller_(caller),
        processor_(make_processor(services, stream, caller_, room)) {}

  std::string answer(std::string_view frame) override {
    const Call call = read_call(frame);
    if (call.method.empty()) throw protocol::TProtocolException("it does not begin as a call");
    if (caller_.rights < call.needs) throw lacking(caller_.rights);
    const MemoryProtocol out;
    processor_->process(
        std::make_shared<BoundedInput>(MemoryProtocol(frame).get(), std::ssize(frame), room_),
        out.get(), nullptr);
    return out.take_written();
  }

  std::string refusal(std::string_view head, const Error& error) override {
    services_.metrics.count_error(error.code());
    return error_reply(read_call(head), error);
  }

  // A job's lease runs on while its exchange waits, and DuckDB's is only three seconds.
  double seconds_for_room(std::string_view head) const override {
    return read_call(head).method == "exchange" ? 1.5 : FrameHandler::seconds_for_room(head);
  }

  std::optional<Error> missing_login() const override {
    return caller_.rights == Rights::kNone ? std::optional(lacking(caller_.rights)) : std::nullopt;
  }

 private:
  const NodeAccess& services_;
  CallMemory& room_;
  Caller caller_;
  const std::shared_ptr<apache::thrift::TProcessor> processor_;
};

}  // namespace

std::unique_ptr<FrameHandler> open_session(const Stream& stream, CallMemory& room, Caller caller,
                                           const NodeAccess& services) {
  return std::make_unique<Session>(stream, room, caller, services);
}

}  // namespace ainode
