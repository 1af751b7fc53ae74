#include "ainode/client/endpoint.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>

#include "ainode/base/paths.h"
#include "ainode/base/process.h"
#include "gen/ainode_constants.h"

namespace ainode {
namespace {

constexpr double kStartSeconds = 20;

std::string read_to_end(const Fd& pipe, Clock::time_point deadline) {
  std::string text;
  std::array<char, 4096> chunk{};
  pollfd polled{.fd = pipe.get(), .events = POLLIN};
  while (TEMP_FAILURE_RETRY(poll(&polled, 1, poll_timeout_ms(deadline))) > 0) {
    const ssize_t bytes = TEMP_FAILURE_RETRY(read(pipe.get(), chunk.data(), chunk.size()));
    if (bytes <= 0) break;
    text.append(chunk.data(), bytes);
  }
  return text;
}

// Returns what the node printed before it let go of standard error, which it does once it listens.
std::string start_own_node() {
  std::string program = installed_file("bin/ainode");
  // A plugin may have been copied away from its installation.
  if (!file_size(program)) program = "ainode";

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_errno("cannot start the node");
  const Fd reading(ends[0]);
  Fd writing(ends[1]);
  const File nothing("/dev/null", O_RDWR);
  try {
    const ChildProcess launcher({.arguments = {program, "serve", "--on-demand"},
                                 .descriptors = {{nothing.fd(), STDIN_FILENO},
                                                 {nothing.fd(), STDOUT_FILENO},
                                                 {writing.get(), STDERR_FILENO}},
                                 .own_process_group = true});
    writing = Fd();
    return read_to_end(reading, seconds_from_now(kStartSeconds));
  } catch (const Error& error) {
    fail(error.code(), error.what(),
         "; put ainode on the PATH, or run `ainode serve` yourself and set AINODE_ADDRESS");
  }
}

}  // namespace

Endpoint Endpoint::from_environment() {
  const std::optional<std::string> text = environment("AINODE_ADDRESS");
  if (!text) return {Address::own_node(), true};
  try {
    return {.address = Address::parse(*text),
            .token = std::string(trim(environment("AINODE_TOKEN").value_or(""))),
            .ca_file = environment("AINODE_CA_FILE").value_or(trusted_authorities_file())};
  } catch (const Error& error) {
    fail_invalid("AINODE_ADDRESS: ", error.what());
  }
}

Connection Endpoint::connect_if_running() const {
  std::optional<TlsSession> tls;
  if (address.uses_tls) tls = TlsContext::for_client(ca_file).connect(address.host);
  Connection connection(address, std::move(tls));
  api::HandshakeRequest request;
  request.__set_api_version(api::g_ainode_constants.API_VERSION);
  if (!token.empty()) request.__set_token(token);
  connection.send([&](auto& stubs) { stubs.forecaster.send_handshake(request); });
  return connection;
}

Connection Endpoint::connect() const {
  try {
    return connect_if_running();
  } catch (const ConnectionLost&) {
    if (!is_own) throw;
  }
  const std::string complaint = start_own_node();
  try {
    return connect_if_running();
  } catch (const ConnectionLost&) {
    if (complaint.empty()) throw;
    fail(ErrorCode::kUnavailable, "the node cannot start: ", trim(complaint));
  }
}

void Endpoint::fail_unreachable(std::string_view cause) const {
  fail(ErrorCode::kUnavailable, "no answer from the node at ", address.to_string(), " (", cause,
       "); ", is_own ? cat("see ", in_ainode_home("node.log")) : remedy);
}

}  // namespace ainode
