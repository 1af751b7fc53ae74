#include "ainode/common/channel/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <boost/interprocess/mapped_region.hpp>

#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"
#include "ainode/common/channel/codec.h"

namespace ainode {
namespace {

namespace ipc = boost::interprocess;

// Raise it when a message changes: a node can outlive a rebuild of its worker.
constexpr uint32_t kProtocolVersion = 6;

// A message and its answer.
struct Slots {
  alignas(64) std::atomic<bool> cancel;
  alignas(64) std::array<char, message::kSlotBytes> to_worker;
  std::array<char, message::kSlotBytes> to_node;
};

// Sent over the socket when a slot is full.
struct Notice {
  uint32_t version = kProtocolVersion;
  uint32_t kind = 0;
  uint64_t bytes = 0;
};

// Lets Boost map a segment that has a descriptor and no name.
struct Nameless {
  int fd;
  ipc::mapping_handle_t get_mapping_handle() const { return {fd, /*is_xsi=*/false}; }
};

// Not in /dev/shm, which has only 64 MiB in a container.
Fd create_segment(int64_t bytes) {
  Fd segment(memfd_create("ainode-channel", MFD_CLOEXEC));
  // This reserves the pages, so a lack of memory fails here and not at a later write.
  if (!segment || TEMP_FAILURE_RETRY(fallocate(segment.get(), 0, 0, bytes)) != 0)
    fail_errno(formatted("cannot create {} of memory to share with a worker", format_bytes(bytes)));
  return segment;
}

}  // namespace

struct Channel::Segment {
  explicit Segment(const Fd& fd)
      : region(Nameless{fd.get()}, ipc::read_write, 0, 0, nullptr, MAP_POPULATE) {}

  Slots& slots_of(int64_t message) const {
    return static_cast<Slots*>(region.get_address())[message % (region.get_size() / sizeof(Slots))];
  }

  ipc::mapped_region region;
};

Channel::Channel(Fd socket, const Fd& segment, bool is_node)
    : socket_(std::move(socket)), segment_(std::make_unique<Segment>(segment)), is_node_(is_node) {}

Channel::Channel(Channel&&) noexcept = default;
Channel::~Channel() = default;

Channel Channel::create(WorkerEnd& worker_end, int64_t depth) {
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
    fail_errno("cannot create a worker's socket");
  }
  Fd own(sockets[0]);
  worker_end.socket = Fd(sockets[1]);
  worker_end.segment = create_segment(depth * int64_t{sizeof(Slots)});
  return {std::move(own), worker_end.segment, /*is_node=*/true};
}

Channel Channel::open(WorkerEnd worker_end) {
  return {std::move(worker_end.socket), worker_end.segment, /*is_node=*/false};
}

bool Channel::has_message() const {
  pollfd polled{.fd = socket_.get(), .events = POLLIN};
  return poll(&polled, 1, 0) > 0;
}

void Channel::send(const message::Message& message) {
  Slots& shared = segment_->slots_of(sent_);
  if (!std::holds_alternative<message::Progress>(message)) ++sent_;
  if (is_node_) shared.cancel = false;
  const Notice notice{.kind = static_cast<uint32_t>(message.index()),
                      .bytes = encode(message, is_node_ ? shared.to_worker : shared.to_node)};
  TEMP_FAILURE_RETRY(::send(socket_.get(), &notice, sizeof(notice), MSG_NOSIGNAL));
}

std::optional<message::Message> Channel::receive() {
  Notice notice;
  const ssize_t received = TEMP_FAILURE_RETRY(recv(socket_.get(), &notice, sizeof(notice), 0));
  if (received <= 0) return std::nullopt;
  if (received != sizeof(notice) || notice.version != kProtocolVersion) {
    fail(ErrorCode::kInternal,
         "the node and its worker are of different versions; restart the node");
  }
  if (notice.bytes > message::kSlotBytes) fail(ErrorCode::kInternal, "a message overruns its slot");
  const Slots& shared = segment_->slots_of(received_);
  message::Message message = decode(
      notice.kind, std::span(is_node_ ? shared.to_node : shared.to_worker).first(notice.bytes));
  if (!std::holds_alternative<message::Progress>(message)) ++received_;
  return message;
}

void Channel::request_cancel(int64_t place) { segment_->slots_of(received_ + place).cancel = true; }

bool Channel::cancel_requested() const { return segment_->slots_of(received_ - 1).cancel; }

}  // namespace ainode
