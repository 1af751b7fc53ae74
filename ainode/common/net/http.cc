#include "ainode/common/net/http.h"

#include <array>
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/serializer.hpp>
#include <boost/beast/http/string_body.hpp>

#include "ainode/common/base/units.h"

namespace ainode::http {
namespace {

namespace beast = boost::beast::http;

constexpr int64_t kMostHeadBytes = 16 * kKiB;
constexpr unsigned kVersion = 11;

template <bool kIsRequest>
std::string serialized(beast::message<kIsRequest, beast::string_body> message,
                       const Headers& headers, size_t content_bytes) {
  for (const auto& [name, value] : headers) message.set(name, value);
  message.content_length(content_bytes);
  message.keep_alive(false);
  beast::serializer<kIsRequest, beast::string_body> serializer(message);
  std::string bytes;
  for (boost::system::error_code error; !error && !serializer.is_done();) {
    serializer.next(error, [&](auto& /*error*/, const auto& buffers) {
      const std::string part = boost::beast::buffers_to_string(buffers);
      bytes += part;
      serializer.consume(part.size());
    });
  }
  return bytes;
}

// Feeds a stream's bytes to Beast's parser.
template <bool kIsRequest>
struct Feeder {
  explicit Feeder(int64_t most_bytes) : bytes_left(most_bytes) {
    parser.header_limit(kMostHeadBytes);
    parser.body_limit(most_bytes);
    parser.eager(true);
  }

  // Feeds it until the message is whole. Returns why it is not: need_more at the deadline.
  boost::system::error_code feed(Stream& stream, Clock::time_point deadline) {
    std::array<char, 32'768> chunk{};
    while (const size_t bytes = stream.read_some(chunk, deadline)) {
      unparsed.append(chunk.data(), bytes);
      boost::system::error_code error;
      unparsed.erase(0, parser.put({unparsed.data(), unparsed.size()}, error));
      if (parser.is_done() || (error && error != beast::error::need_more)) return error;
      // Beast's limits leave out what stands between chunks.
      bytes_left -= static_cast<int64_t>(bytes);
      if (bytes_left < 0) return beast::error::body_limit;
    }
    return beast::error::need_more;
  }

  beast::parser<kIsRequest, beast::string_body> parser;
  std::string unparsed;
  int64_t bytes_left;
};

}  // namespace

std::string format(const Request& request) {
  return serialized<true>(
      {beast::string_to_verb(request.method), request.target, kVersion, request.body},
      request.headers, request.body.size());
}

std::string format(const Response& response, bool omits_body) {
  return serialized<false>(
      {beast::int_to_status(response.status), kVersion, omits_body ? "" : response.body},
      response.headers, response.body.size());
}

std::optional<Request> read_request_head(Stream& stream, Clock::time_point deadline) {
  Feeder<true> feeder(kMostHeadBytes);
  feeder.parser.skip(true);
  if (feeder.feed(stream, deadline)) return std::nullopt;
  const auto& head = feeder.parser.get();
  Request request{head.method_string(), head.target()};
  for (const auto& field : head) {
    request.headers.emplace(lower_case(field.name_string()), field.value());
  }
  return request;
}

struct ResponseReader::State : Feeder<false> {
  using Feeder::Feeder;
};

ResponseReader::ResponseReader(int64_t most_bytes) : state_(std::make_shared<State>(most_bytes)) {}

std::optional<Response> ResponseReader::read(Stream& stream, Clock::time_point deadline) {
  auto& parser = state_->parser;
  boost::system::error_code error;
  try {
    error = state_->feed(stream, deadline);
  } catch (const Error&) {
    // A body of no stated length ends with its connection.
    if (!parser.is_header_done() || !parser.need_eof()) throw;
  }
  if (error == beast::error::need_more) return std::nullopt;
  if (error == beast::error::body_limit) throw ConnectionLost("its reply is too long");
  if (error) throw ConnectionLost("its reply is not HTTP: " + error.message());
  return Response{parser.get().result_int(), std::move(parser.get().body())};
}

}  // namespace ainode::http
