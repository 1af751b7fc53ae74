#include "tests/support/mock_hub.h"

#include <sys/socket.h>

#include "ainode/common/base/error.h"

namespace ainode::test {

MockHub::MockHub(Behaviour behaviour)
    : behaviour_(std::move(behaviour)), thread_([this] { serve(); }) {}

MockHub::~MockHub() {
  shutdown(socket_.fd.get(), SHUT_RDWR);
  thread_.join();
}

std::vector<std::string> MockHub::requests() const {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

void MockHub::serve() {
  while (const Fd client{accept4(socket_.fd.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    std::string request;
    char next = 0;
    while (!request.ends_with("\r\n\r\n") && recv(client.get(), &next, 1, 0) == 1) request += next;
    const std::string reply = reply_to(request);
    send(client.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
  }
}

std::string MockHub::reply_to(const std::string& request) {
  const std::scoped_lock lock(mutex_);
  requests_.push_back(request);
  if (requests_.size() > behaviour_.replies)
    return "HTTP/1.1 503 Away\r\nRetry-After: 0\r\nContent-Length: 0\r\n\r\n";
  if (requests_.size() <= behaviour_.refusals.size()) {
    return formatted("HTTP/1.1 {}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n",
                     behaviour_.refusals[requests_.size() - 1]);
  }

  for (const auto& [key, page] : behaviour_.pages) {
    if (request.find(key) == std::string::npos) continue;
    return formatted("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}",
                     page.size(), page);
  }
  if (request.starts_with("HEAD")) {
    return formatted(
        "HTTP/1.1 302 Found\r\nLocation: /store\r\nX-Linked-ETag: \"{}\"\r\nX-Linked-Size: "
        "{}\r\nContent-Length: 0\r\n\r\n",
        behaviour_.digest, behaviour_.content.size());
  }

  constexpr std::string_view kRange = "Range: bytes=";
  const size_t range = behaviour_.honours_ranges ? request.find(kRange) : std::string::npos;
  const size_t first =
      range == std::string::npos ? 0 : std::stoul(request.substr(range + kRange.size()));
  const size_t size = behaviour_.content.size();
  return formatted(
      "{}Connection: close\r\nContent-Length: {}\r\n\r\n{}",
      first == 0 ? "HTTP/1.1 200 OK\r\n"
                 : formatted("HTTP/1.1 206 Partial Content\r\nContent-Range: bytes {}-{}/{}\r\n",
                             first, size - 1, size),
      size - first, behaviour_.content.substr(first, behaviour_.bytes_per_reply));
}

}  // namespace ainode::test
