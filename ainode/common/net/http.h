#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "ainode/common/net/stream.h"

// HTTP/1.1 over a Stream, with one request for each connection. Boost.Beast does the parsing and
// formatting; it is slow to compile, so only http.cc includes it.
namespace ainode::http {

// By name. The names of headers that were read are in lower case.
using Headers = std::map<std::string, std::string>;

struct Request {
  std::string method;
  // The path and the query, as in "/metrics?x=1".
  std::string target;
  Headers headers;
  std::string body;
};

struct Response {
  unsigned status = 0;
  std::string body;
  Headers headers;
};

// These add Content-Length and "Connection: close". The answer to HEAD omits its body.
std::string format(const Request& request);
std::string format(const Response& response, bool omits_body);

// Reads a request without its body. Nothing if it is malformed, over 16 KiB, or not whole by
// `deadline`.
std::optional<Request> read_request_head(Stream& stream, Clock::time_point deadline);

// Reads one response, over as many calls as it takes.
class ResponseReader {
 public:
  explicit ResponseReader(int64_t most_bytes);

  // The status and the body, or nothing if they are not whole by `deadline`. Throws ConnectionLost
  // for a response that is malformed, cut short or too long.
  std::optional<Response> read(Stream& stream, Clock::time_point deadline);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace ainode::http
