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
constexpr uint32_t kProtocolVersion = 7;

constexpr int64_t kMostDepth = 8;

// The start of a segment. The slots follow it: for each place, a message and its answer.
struct alignas(64) Header {
  Channel::Size size;
  std::array<std::atomic<bool>, kMostDepth> cancels;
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

  Header& header() const { return *static_cast<Header*>(region.get_address()); }
  std::atomic<bool>& cancel_of(int64_t message) const {
    return header().cancels[message % size.depth];
  }
  std::span<char> slot_of(int64_t message, bool is_answer) const {
    const int64_t slot = 2 * (message % size.depth) + (is_answer ? 1 : 0);
    return {static_cast<char*>(region.get_address()) + sizeof(Header) + slot * size.slot_bytes,
            static_cast<size_t>(size.slot_bytes)};
  }

  ipc::mapped_region region;
  // A copy, since a broken worker could overwrite the header.
  Size size;
};

Channel::Channel(Fd socket, const Fd& segment, std::optional<Size> new_size)
    : socket_(std::move(socket)),
      segment_(std::make_unique<Segment>(segment)),
      is_node_(new_size.has_value()) {
  if (new_size) segment_->header().size = *new_size;
  segment_->size = segment_->header().size;
}

Channel::Channel(Channel&&) noexcept = default;
Channel::~Channel() = default;

Channel Channel::create(WorkerEnd& worker_end, Size size) {
  AINODE_ASSERT(size.depth <= kMostDepth);
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
    fail_errno("cannot create a worker's socket");
  }
  Fd own(sockets[0]);
  worker_end.socket = Fd(sockets[1]);
  worker_end.segment = create_segment(int64_t{sizeof(Header)} + 2 * size.depth * size.slot_bytes);
  return {std::move(own), worker_end.segment, size};
}

Channel Channel::open(WorkerEnd worker_end) {
  return {std::move(worker_end.socket), worker_end.segment, std::nullopt};
}

bool Channel::has_message() const {
  pollfd polled{.fd = socket_.get(), .events = POLLIN};
  return poll(&polled, 1, 0) > 0;
}

void Channel::send(const message::Message& message) {
  const std::span<char> slot = segment_->slot_of(sent_, /*is_answer=*/!is_node_);
  if (is_node_) segment_->cancel_of(sent_) = false;
  if (!std::holds_alternative<message::Progress>(message)) ++sent_;
  const Notice notice{.kind = static_cast<uint32_t>(message.index()),
                      .bytes = encode(message, slot)};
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
  const std::span<const char> slot = segment_->slot_of(received_, /*is_answer=*/is_node_);
  if (notice.bytes > slot.size()) fail(ErrorCode::kInternal, "a message overruns its slot");
  message::Message message = decode(notice.kind, slot.first(notice.bytes));
  if (!std::holds_alternative<message::Progress>(message)) ++received_;
  return message;
}

void Channel::request_cancel(int64_t place) { segment_->cancel_of(received_ + place) = true; }

bool Channel::cancel_requested() const { return segment_->cancel_of(received_ - 1); }

}  // namespace ainode
