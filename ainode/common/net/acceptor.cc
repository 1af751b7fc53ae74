#include "ainode/common/net/acceptor.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "ainode/common/net/socket_address.h"

namespace ainode {
namespace {

Fd listen_on(const ListenOptions& options) try {
  const ShortSocketPath path(options.address.socket_path);
  const std::string name = socket_addresses(options.address, path).back();
  const auto* address = reinterpret_cast<const sockaddr*>(name.data());
  Fd listener(socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const int on = 1;
  // Nobody can connect before `listen`, so the mode is set in time.
  if (!listener || setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) != 0 ||
      bind(listener.get(), address, name.size()) != 0 ||
      (options.address.is_unix() &&
       chmod(path.get().c_str(), options.is_open_to_all ? 0666 : 0600) != 0) ||
      listen(listener.get(), SOMAXCONN) != 0) {
    throw ConnectionLost::from_errno(errno);
  }
  return listener;
} catch (const ConnectionLost& error) {
  fail(ErrorCode::kUnavailable,
       "cannot listen on {} ({}); stop what is using it, or change that address in the config",
       options.address.to_string(), error.what());
}

}  // namespace

Acceptor::Acceptor(ListenOptions options, Serve serve)
    : options_(std::move(options)),
      serve_(std::move(serve)),
      socket_(listen_on(options_)),
      wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!wake_) fail_errno("cannot listen");
  thread_ = std::thread([this] { accept_all(); });
}

Acceptor::~Acceptor() {
  is_stopping_ = true;
  eventfd_write(wake_.get(), 1);
  thread_.join();
  socket_ = Fd();
  const auto is_in_a_call = [](const Connection& connection) {
    return !connection.has_ended && connection.stream.idle_since() == Clock::time_point::max();
  };
  const Clock::time_point deadline = seconds_from_now(1);
  while (std::ranges::any_of(connections_, is_in_a_call) && Clock::now() < deadline)
    std::this_thread::sleep_for(Milliseconds(2));
  for (const Connection& connection : connections_) connection.stream.interrupt();
  connections_.clear();
}

void Acceptor::accept_all() {
  // Those beyond the limit need a thread too, to be told so. Any more wait in the backlog.
  const int64_t most_threads = options_.max_connections + options_.max_connections / 8 + 64;
  while (!is_stopping_) {
    std::array<pollfd, 2> polled = {{{wake_.get(), POLLIN}, {socket_.get(), POLLIN}}};
    poll(polled.data(), std::ssize(connections_) < most_threads ? 2 : 1, -1);
    eventfd_t ignored = 0;
    if (eventfd_read(wake_.get(), &ignored) == 0) forget_ended();
    if (polled[1].revents == 0) continue;
    if (make_room()) {
      accept_one();
    } else {
      wait_for_socket(wake_.get(), POLLIN, seconds_from_now(0.02));
    }
  }
}

void Acceptor::forget_ended() {
  connections_.remove_if([this](const Connection& connection) {
    if (!connection.has_ended) return false;
    if (connection.is_served) --served_;
    return true;
  });
}

bool Acceptor::make_room() {
  const auto idle_since = [](const Connection& connection) {
    return connection.is_served ? connection.stream.idle_since() : Clock::time_point::max();
  };
  if (served_ >= options_.max_connections) {
    Connection& longest_idle = *std::ranges::min_element(connections_, {}, idle_since);
    if (idle_since(longest_idle) > seconds_from_now(-options_.idle_seconds)) {
      if (!full_since_) full_since_ = Clock::now();
      // By then any connection that was idle has become old enough, so the others are in use.
      return seconds_since(*full_since_) > 1.1 * options_.idle_seconds;
    }
    longest_idle.stream.interrupt();
    longest_idle.is_served = false;
    --served_;
  }
  full_since_.reset();
  return true;
}

void Acceptor::accept_one() {
  Fd socket(accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!socket) {
    // A lack of descriptors passes, but leaves the socket readable.
    if (errno == EMFILE || errno == ENFILE) std::this_thread::sleep_for(Milliseconds(50));
    return;
  }
  Connection& connection = connections_.emplace_back(std::move(socket));
  connection.is_refused = served_ >= options_.max_connections;
  try {
    connection.thread = std::jthread([&] {
      run(connection);
      connection.has_ended = true;
      eventfd_write(wake_.get(), 1);
    });
    connection.is_served = !connection.is_refused;
    if (connection.is_served) ++served_;
  } catch (const std::system_error&) {
    connections_.pop_back();
  }
}

void Acceptor::run(Connection& connection) const try {
  constexpr char kTlsHandshake = 22;
  std::optional<Error> refusal;
  if (connection.is_refused) {
    refusal.emplace(ErrorCode::kResourceExhausted,
                    formatted("the node has {} connections in use; try again later, or raise "
                              "max_connections under [limits]{}",
                              options_.max_connections, kInTheConfig));
  }
  if (options_.tls) {
    if (connection.stream.first_byte(seconds_from_now(refusal ? 1 : 5)) == kTlsHandshake) {
      connection.stream.use_tls(options_.tls->accept());
    } else {
      refusal.emplace(ErrorCode::kUnauthenticated,
                      "this port takes TLS only; write its address as tls://host:port");
    }
  }
  serve_(connection.stream, refusal);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a peer may leave at any time.
}

}  // namespace ainode
