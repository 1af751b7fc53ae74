#pragma once

#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/loopback.h"

namespace ainode::test {

// An HTTP server that answers every path with one file, and has a switch for each fault.
class MockHub {
 public:
  struct Behaviour {
    std::string content;
    // The connection breaks after this many bytes of each body.
    size_t bytes_per_reply = SIZE_MAX;
    // Later requests get 503.
    size_t replies = SIZE_MAX;
    bool honours_ranges = true;
    // What a HEAD request is told of the content, along with a redirect.
    std::string digest;
    // In place of the content, for a request that has the key.
    std::map<std::string, std::string> pages;
    // The status lines and headers with which the first requests are refused.
    std::vector<std::string> refusals;
  };

  explicit MockHub(Behaviour behaviour);
  ~MockHub();

  std::string url() const { return "http://" + socket_.address(); }
  // The request line and headers of each request so far.
  std::vector<std::string> requests() const;

 private:
  void serve();
  std::string reply_to(const std::string& request);

  const Behaviour behaviour_;
  LoopbackSocket socket_;
  mutable std::mutex mutex_;
  std::vector<std::string> requests_;
  std::thread thread_;
};

}  // namespace ainode::test
