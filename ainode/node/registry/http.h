#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace ainode {

// A URL, and the credentials to fetch it with.
struct HttpTarget {
  std::string url;
  // Sent as a bearer token to the URL's own host, and to no host that it redirects to.
  std::string token;
  // The certificate authorities to trust; empty for libcurl's own.
  std::string ca_file;
};

// A blocking request to a model hub, through libcurl. It gives up on a silent server, and retries a
// few times if the server answers that it is busy.
class HttpRequest {
 public:
  enum class Outcome : uint8_t { kDone, kFailed, kCannotResume };
  using OnData = std::function<void(std::string_view)>;

  // `on_tick` is called at least once a second. An exception from it or from `on_data` ends the
  // request, and is rethrown.
  HttpRequest(const HttpTarget& target, std::function<void()> on_tick);
  HttpRequest(const HttpRequest&) = delete;
  HttpRequest& operator=(const HttpRequest&) = delete;

  Outcome get(int64_t first_byte, OnData on_data);
  Outcome head(bool follows_redirects);

  // The status and the headers of the last response.
  int64_t status() const;
  std::optional<std::string> header(const char* name) const;
  // Why it failed.
  std::string failure() const { return failure_.data(); }

 private:
  Outcome perform();
  Outcome perform_once();
  // Nothing if repeating the request is of no use.
  std::optional<int64_t> seconds_to_retry(int retries) const;
  bool succeeds(const std::function<void()>& callback);

  std::unique_ptr<void, void (*)(void*)> curl_;
  std::function<void()> on_tick_;
  OnData on_data_;
  std::array<char, 256> failure_{};
  std::exception_ptr thrown_;
};

}  // namespace ainode
