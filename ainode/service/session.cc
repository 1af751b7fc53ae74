#include "ainode/service/session.h"

#include <thrift/TProcessor.h>
#include <thrift/protocol/TProtocolDecorator.h>

#include "ainode/net/serialize.h"
#include "ainode/service/convert.h"
#include "ainode/service/handlers.h"

namespace ainode {
namespace {

namespace protocol = apache::thrift::protocol;

// For the next byte of a frame in either direction, and for a first handshake.
constexpr double kPatienceSeconds = 10;
constexpr int64_t kMostBytesWithoutRights = 4 * kKiB;
// Holds the name of any method.
constexpr int64_t kHeadBytes = 64;
constexpr int64_t kChunkBytes = CallRoom::kFreeBytes;

// Thrift sizes a list from its header, and an item of one byte takes a hundred in memory.
class BoundedLists final : public protocol::TProtocolDecorator {
 public:
  BoundedLists(std::string_view frame, CallRoom& room)
      : TProtocolDecorator(MemoryProtocol(frame).get()),
        room_(room),
        items_left_(std::min(kKiB + std::ssize(frame) / 4, 2 * kMiB)) {}

  uint32_t readListBegin_virt(protocol::TType& type, uint32_t& size) override {
    const uint32_t bytes = TProtocolDecorator::readListBegin_virt(type, size);
    items_left_ -= size;
    if (items_left_ < 0) throw protocol::TProtocolException("its lists have too many items");
    room_.take(size * kItemBytes);
    return bytes;
  }

 private:
  static constexpr int64_t kItemBytes = 256;

  CallRoom& room_;
  int64_t items_left_;
};

struct Call {
  // Without its service. Empty if the frame does not begin as a call does.
  std::string method;
  int32_t sequence = 0;
  Rights needs = Rights::kForecast;
};

Call read_call(std::string_view frame) {
  Call call;
  protocol::TMessageType type = protocol::T_REPLY;
  try {
    MemoryProtocol(frame).get()->readMessageBegin(call.method, type, call.sequence);
  } catch (const apache::thrift::TException&) {
    return {};
  }
  if (type != protocol::T_CALL) return {};
  if (call.method == "handshake") call.needs = Rights::kNone;
  // Whatever names a service, so that no spelling of Admin gets past.
  if (const size_t colon = call.method.rfind(':'); colon != std::string::npos) {
    call.method.erase(0, colon + 1);
    call.needs = Rights::kAdmin;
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

Error bad_frame(std::string_view cause) {
  return {ErrorCode::kInvalidArgument, cat("the frame cannot be read (", shorten(cause, 200),
                                           "); use Thrift's framed transport and binary protocol")};
}

Error lacking(Rights rights) {
  if (rights == Rights::kNone) {
    return {ErrorCode::kUnauthenticated, "the node needs a token; call handshake with it first"};
  }
  return {ErrorCode::kPermissionDenied,
          "that is an admin call; set AINODE_TOKEN to the admin_token under the node's [auth]"};
}

class Session {
 public:
  Session(Stream& stream, Rights rights, const Services& services, Room& frame_room)
      : stream_(stream),
        services_(services),
        room_(frame_room),
        rights_(rights),
        processor_(make_processor(services, stream, rights_, room_)) {}

  // False if the connection has to end.
  bool serve_frame(const std::optional<Error>& refusal) {
    Clock::time_point deadline = Clock::time_point::max();
    if (rights_ == Rights::kNone) deadline = handshake_deadline_;
    if (refusal) deadline = seconds_from_now(1);
    std::string header(1, 0);
    if (Clock::now() >= deadline || stream_.read_some(header, deadline) == 0) {
      refuse("", refusal.value_or(lacking(rights_)));
      return false;
    }
    if (!read_more(header, kFrameHeaderBytes - 1, kPatienceSeconds)) return refuse_cut_off("");

    const int64_t length = frame_length(header);
    std::string frame;
    std::optional<Error> obstacle = refusal ? refusal : judge_length(length);
    if (obstacle) read_more(frame, std::min(length, kHeadBytes), 0.5);
    while (!obstacle && std::ssize(frame) < length) {
      // As the bytes come, so that a length alone takes no room from others.
      const int64_t bytes = std::min(length - std::ssize(frame), kChunkBytes);
      obstacle = take_room(bytes);
      if (!obstacle && !read_more(frame, bytes, kPatienceSeconds)) return refuse_cut_off(frame);
    }
    if (!obstacle) {
      if (const std::optional<Error> error = answer(frame)) refuse(frame, *error);
      room_.end_call();
      return true;
    }
    refuse(frame, *obstacle);
    const int64_t rest = length - std::ssize(frame);
    room_.end_call();
    std::string().swap(frame);
    return discard(rest) && !refusal;
  }

 private:
  std::optional<Error> judge_length(int64_t length) const {
    if (length > services_.limits.max_frame_bytes) {
      return Error(ErrorCode::kInvalidArgument,
                   cat("the frame has ", length, " bytes, and max_frame_size under [limits] is ",
                       format_bytes(services_.limits.max_frame_bytes),
                       "; send fewer series a call, over Thrift's framed transport"));
    }
    if (rights_ == Rights::kNone && length > kMostBytesWithoutRights) return lacking(rights_);
    return std::nullopt;
  }

  std::optional<Error> take_room(int64_t bytes) {
    try {
      room_.take(bytes);
      return std::nullopt;
    } catch (const Error& error) {
      return error;
    }
  }

  // False if the peer ends or stalls first.
  bool read_more(std::string& into, int64_t bytes, double patience_seconds) {
    size_t filled = into.size();
    into.resize(filled + bytes);
    try {
      while (filled < into.size()) {
        Clock::time_point deadline = seconds_from_now(patience_seconds);
        if (rights_ == Rights::kNone) deadline = std::min(deadline, handshake_deadline_);
        const size_t more = stream_.read_some(std::span(into).subspan(filled), deadline);
        if (more == 0) break;
        filled += more;
      }
    } catch (const ConnectionLost&) {  // NOLINT(bugprone-empty-catch): it may still be reading.
    }
    const bool is_whole = filled == into.size();
    into.resize(filled);
    return is_whole;
  }

  // A client reads its reply only once it has sent its whole call.
  bool discard(int64_t bytes) {
    for (std::string chunk; bytes > 0; bytes -= kChunkBytes, chunk.clear()) {
      if (!read_more(chunk, std::min(bytes, kChunkBytes), 2)) return false;
    }
    return true;
  }

  // Returns why it was not answered.
  std::optional<Error> answer(std::string_view frame) {
    const Call call = read_call(frame);
    if (call.method.empty()) return bad_frame("it does not begin as a call");
    if (rights_ < call.needs) return lacking(rights_);
    const MemoryProtocol out;
    try {
      processor_->process(std::make_shared<BoundedLists>(frame, room_), out.get(), nullptr);
    } catch (const Error& error) {
      return error;
    } catch (const std::exception& error) {
      return bad_frame(error.what());
    }
    send(out.take_written());
    return std::nullopt;
  }

  bool refuse_cut_off(std::string_view frame) {
    refuse(frame, bad_frame("it ends before its length"));
    return false;
  }

  void refuse(std::string_view frame, const Error& error) {
    services_.metrics.count_error(error.code());
    send(error_reply(read_call(frame), error));
  }

  void send(std::string_view message) {
    stream_.queue(as_frame(message));
    stream_.flush(kPatienceSeconds);
  }

  Stream& stream_;
  const Services& services_;
  CallRoom room_;
  Rights rights_;
  const Clock::time_point handshake_deadline_ = seconds_from_now(kPatienceSeconds);
  const std::shared_ptr<apache::thrift::TProcessor> processor_;
};

}  // namespace

void serve_thrift(Stream& stream, const std::optional<Error>& refusal, Rights rights,
                  const Services& services, Room& frame_room) {
  Session session(stream, rights, services, frame_room);
  while (session.serve_frame(refusal)) {
  }
}

}  // namespace ainode
