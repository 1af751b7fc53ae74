#include "ainode/common/net/frames.h"

namespace ainode {
namespace {

// For each chunk of a call, for the next byte of a reply, and for a login.
constexpr double kPatienceSeconds = 10;
constexpr int64_t kMostBytesBeforeLogin = 4 * kKiB;
// Holds the name of any method.
constexpr int64_t kHeadBytes = 64;
// What must have come before a frame is given room, so that a length alone takes none.
constexpr int64_t kOpeningBytes = 4 * kKiB;
constexpr int64_t kChunkBytes = 256 * kKiB;

Error bad_frame(std::string_view cause) {
  return {
      ErrorCode::kInvalidArgument,
      formatted("the frame cannot be read ({}); use Thrift's framed transport and binary protocol",
                shorten(cause, 200))};
}

class FrameLoop {
 public:
  FrameLoop(Stream& stream, int64_t max_frame_bytes, CallMemory& room, FrameHandler& handler)
      : stream_(stream), max_frame_bytes_(max_frame_bytes), room_(room), handler_(handler) {}

  // False if the connection has to end.
  bool serve_frame(const std::optional<Error>& refusal) {
    const std::optional<Error> hurry = refusal ? refusal : handler_.missing_login();
    Clock::time_point deadline = Clock::time_point::max();
    if (hurry) deadline = refusal ? seconds_from_now(1) : login_deadline_;
    std::string header(1, 0);
    if (Clock::now() >= deadline || stream_.read_some(header, deadline) == 0) {
      if (hurry) refuse("", *hurry);
      return false;
    }
    if (!read_more(header, kFrameHeaderBytes - 1, kPatienceSeconds)) return refuse_cut_off("");

    const int64_t length = frame_length(header);
    std::string frame;
    std::optional<Error> obstacle = refusal ? refusal : judge_length(length);
    if (obstacle) {
      read_more(frame, std::min(length, kHeadBytes), 0.5);
    } else {
      if (!read_more(frame, std::min(length, kOpeningBytes), kPatienceSeconds))
        return refuse_cut_off(frame);
      stream_.set_idle(false);
      obstacle = wait_for_room(frame, length);
    }
    if (!obstacle && !read_rest(frame, length)) return refuse_cut_off(frame);
    if (!obstacle) {
      if (const std::optional<Error> error = answer(frame)) refuse(frame, *error);
      end_call();
      return true;
    }
    refuse(frame, *obstacle);
    const int64_t rest = length - std::ssize(frame);
    end_call();
    // Such a length is text, as from a web page that made the owner's browser post to this port.
    return discard(rest) && !refusal && length < 512 * kMiB;
  }

 private:
  std::optional<Error> judge_length(int64_t length) const {
    if (length > max_frame_bytes_) {
      return Error(
          ErrorCode::kInvalidArgument,
          formatted(
              "the frame has {} bytes, and the node takes {} (max_frame_size and max_queued_memory "
              "under [limits]); send fewer series or rows a call, over Thrift's framed transport",
              length, format_bytes(max_frame_bytes_)));
    }
    return length > kMostBytesBeforeLogin ? handler_.missing_login() : std::nullopt;
  }

  std::optional<Error> wait_for_room(std::string_view head, int64_t frame_bytes) {
    try {
      room_.begin_call(frame_bytes, handler_.seconds_for_room(head), stream_);
      return std::nullopt;
    } catch (const Error& error) {
      return error;
    }
  }

  void end_call() {
    room_.end_call();
    stream_.set_idle(true);
  }

  bool read_rest(std::string& frame, int64_t length) {
    frame.reserve(length);
    while (std::ssize(frame) < length) {
      if (!read_more(frame, std::min(length - std::ssize(frame), kChunkBytes), kPatienceSeconds))
        return false;
    }
    return true;
  }

  // False if the peer ends or stalls first.
  bool read_more(std::string& into, int64_t bytes, double patience_seconds) {
    size_t filled = into.size();
    into.resize(filled + bytes);
    Clock::time_point deadline = seconds_from_now(patience_seconds);
    if (handler_.missing_login()) deadline = std::min(deadline, login_deadline_);
    try {
      while (filled < into.size()) {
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
    // The buffer is small, since a refused call has no room and there may be thousands of them.
    std::string piece;
    for (; bytes > 0; bytes -= kChunkBytes) {
      const Clock::time_point deadline = seconds_from_now(2);
      for (int64_t left = std::min(bytes, kChunkBytes); left > 0; left -= kOpeningBytes) {
        piece.clear();
        const double seconds_left = -seconds_since(deadline);
        if (!read_more(piece, std::min(left, kOpeningBytes), seconds_left)) return false;
      }
    }
    return true;
  }

  // Returns why it was not answered.
  std::optional<Error> answer(std::string_view frame) {
    std::string reply;
    try {
      reply = handler_.answer(frame);
    } catch (const Error& error) {
      return error;
    } catch (const std::exception& error) {
      return bad_frame(error.what());
    }
    send(std::move(reply));
    return std::nullopt;
  }

  bool refuse_cut_off(std::string_view frame) {
    refuse(frame, bad_frame("it ends before its length"));
    return false;
  }

  void refuse(std::string_view frame, const Error& error) { send(handler_.refusal(frame, error)); }

  void send(std::string message) {
    stream_.queue(as_frame(std::move(message)));
    stream_.flush(kPatienceSeconds);
  }

  Stream& stream_;
  const int64_t max_frame_bytes_;
  CallMemory& room_;
  FrameHandler& handler_;
  const Clock::time_point login_deadline_ = seconds_from_now(kPatienceSeconds);
};

}  // namespace

void serve_frames(Stream& stream, const std::optional<Error>& refusal, int64_t max_frame_bytes,
                  CallMemory& room, FrameHandler& handler) {
  FrameLoop loop(stream, max_frame_bytes, room, handler);
  while (loop.serve_frame(refusal)) {
  }
}

}  // namespace ainode
