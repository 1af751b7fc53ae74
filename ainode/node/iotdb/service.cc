#include "ainode/node/iotdb/service.h"

#include "ainode/common/net/bounded_input.h"
#include "ainode/node/iotdb/handler.h"
#include "ainode/node/iotdb/message.h"
#include "ainode/node/iotdb/status.h"

namespace ainode::iotdb {
namespace {

namespace thrift = apache::thrift;

// Each reply is in the protocol of its call.
class Session final : public FrameHandler {
 public:
  Session(Shared& shared, const Stream& stream, CallMemory& room)
      : room_(room), processor_(make_handler(shared, stream, room)) {}

  std::string answer(std::string_view frame) override {
    if (read_call_head(*Message(frame).protocol()).method.empty())
      throw thrift::TException("it does not begin as a call");
    const Message out(Message::is_compact(frame));
    processor_.process(
        std::make_shared<BoundedInput>(Message(frame).protocol(), std::ssize(frame), room_),
        out.protocol(), nullptr);
    return out.take_written();
  }

  std::string refusal(std::string_view head, const Error& error) override {
    const CallHead call = read_call_head(*Message(head).protocol());
    const Message message(Message::is_compact(head));
    thrift::protocol::TProtocol& out = *message.protocol();
    // After an exception a DataNode would send all its rows four more times.
    if (call.method == "forecast" || call.method == "inference") {
      wire::AINode_forecast_result result;
      result.success.status = make_status(Code::kInternal, error.what());
      result.__isset.success = true;
      out.writeMessageBegin(call.method, thrift::protocol::T_REPLY, call.sequence);
      result.write(&out);
    } else {
      out.writeMessageBegin(call.method, thrift::protocol::T_EXCEPTION, call.sequence);
      thrift::TApplicationException(error.what()).write(&out);
    }
    return message.take_written();
  }

 private:
  CallMemory& room_;
  wire::AINodeProcessor processor_;
};

}  // namespace

Service::Service(Options options, NodeParts parts)
    : shared_(std::make_unique<Shared>(std::move(options), std::move(parts))) {}

Service::~Service() = default;

std::unique_ptr<FrameHandler> Service::open_session(const Stream& stream, CallMemory& room) {
  return std::make_unique<Session>(*shared_, stream, room);
}

void Service::start_joining() { shared_->membership.start_joining(); }

std::string Service::describe() const {
  return formatted("at {}, it {}", shared_->options.listen.to_string(),
                   shared_->membership.describe());
}

std::optional<Error> Service::rejection() const { return shared_->membership.rejection(); }

}  // namespace ainode::iotdb
