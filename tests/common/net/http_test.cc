#include "ainode/common/net/http.h"

#include <sys/socket.h>

#include <array>

#include "tests/support/files.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

// A stream, and the other end of its connection.
struct HttpConnection {
  HttpConnection() {
    std::array<int, 2> ends{};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
    stream.emplace(Fd(ends[0]));
    peer = Fd(ends[1]);
  }

  Stream& after(std::string_view bytes) {
    EXPECT_EQ(send(peer.get(), bytes.data(), bytes.size(), 0), std::ssize(bytes));
    return stream.value();
  }

  std::optional<Stream> stream;
  Fd peer;
};

// The status and body of a response that arrives a byte at a time before the server hangs up, or
// else the error.
std::string trickle(std::string_view bytes, int64_t most_bytes = 1000) try {
  HttpConnection connection;
  http::ResponseReader reader(most_bytes);
  for (size_t sent = 0; sent <= bytes.size(); ++sent) {
    Stream& stream = connection.after(bytes.substr(sent, 1));
    if (sent == bytes.size()) connection.peer = Fd();
    if (const auto response = reader.read(stream, {})) {
      return formatted("{} {}", response->status, response->body);
    }
  }
  return "no response";
} catch (const ConnectionLost& error) {
  return error.what();
}

const std::string kChunkedHead = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

TEST(Http, AResponseEndsByItsLengthItsLastChunkOrItsConnection) {
  EXPECT_EQ(trickle("HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nbody"), "200 body");
  EXPECT_EQ(trickle(kChunkedHead + "2\r\nbo\r\n2\r\ndy\r\n0\r\nGrpc-Trailer: 1\r\n\r\n"),
            "200 body");
  EXPECT_EQ(trickle("HTTP/1.0 400 Bad Request\r\n\r\nbody"), "400 body");
}

TEST(Http, ABadResponseLosesTheConnection) {
  EXPECT_THAT(trickle("SSH-2.0-OpenSSH\r\n"), HasSubstr("is not HTTP"));
  EXPECT_THAT(trickle("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nbody"), HasSubstr("closed"));
  EXPECT_THAT(trickle(kChunkedHead + "2\r\nbo\r\n"), HasSubstr("closed"));
  const std::string filler(2000, '0');
  for (const std::string& start :
       std::vector<std::string>{"HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n",
                                "HTTP/1.0 200 OK\r\n\r\n", kChunkedHead}) {
    EXPECT_THAT(trickle(start + filler), HasSubstr("too long"));
  }
}

TEST(Http, ARequestsHeadIsReadWithinItsLimits) {
  const auto read = [](std::string_view bytes) {
    return http::read_request_head(HttpConnection().after(bytes), {});
  };
  const http::Request sent{"POST", "/a?b", {{"AUTHORIZATION", "x y"}}, std::string(20'000, 'x')};
  const http::Request head = read(http::format(sent)).value_or(http::Request());
  EXPECT_EQ(head.method, "POST");
  EXPECT_EQ(head.target, "/a?b");
  EXPECT_EQ(head.headers.at("authorization"), "x y");
  EXPECT_EQ(head.headers.at("content-length"), "20000");
  EXPECT_FALSE(read("GET / HTTP/1.1\r\n"));
  EXPECT_FALSE(read("hello\r\n\r\n"));
  EXPECT_FALSE(read(formatted("GET / HTTP/1.1\r\nA: {}\r\n\r\n", std::string(20'000, 'x'))));
}

TEST(Http, TheAnswerToHeadHasALengthAndNoBody) {
  const auto has_head = AllOf(StartsWith("HTTP/1.1 404 Not Found\r\n"),
                              HasSubstr("Content-Length: 4\r\n"), HasSubstr("Connection: close"));
  EXPECT_THAT(http::format({404, "gone"}, false), AllOf(has_head, EndsWith("\r\n\r\ngone")));
  EXPECT_THAT(http::format({404, "gone"}, true), AllOf(has_head, EndsWith("\r\n\r\n")));
}

}  // namespace
}  // namespace ainode::test
