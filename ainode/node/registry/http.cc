#include "ainode/node/registry/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <thread>

#include "ainode/common/base/clock.h"
#include "ainode/common/base/error.h"

namespace ainode {
namespace {

constexpr long kConnectSeconds = 15;
constexpr long kStalledSeconds = 60;

CURL* open_handle() {
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURL* const handle = initialised == CURLE_OK ? curl_easy_init() : nullptr;
  if (handle == nullptr) fail(ErrorCode::kUnavailable, "libcurl does not start");
  return handle;
}

}  // namespace

HttpRequest::HttpRequest(const HttpTarget& target, std::function<void()> on_tick)
    : curl_(open_handle(), curl_easy_cleanup), on_tick_(std::move(on_tick)) {
  static_assert(sizeof(failure_) >= CURL_ERROR_SIZE);
  const curl_write_callback write = [](char* data, size_t /*always one*/, size_t bytes,
                                       void* self) {
    auto& request = *static_cast<HttpRequest*>(self);
    return request.succeeds([&] { request.on_data_({data, bytes}); })
               ? bytes
               : size_t{CURL_WRITEFUNC_ERROR};
  };
  const curl_xferinfo_callback tick = [](void* self, curl_off_t, curl_off_t, curl_off_t,
                                         curl_off_t) {
    auto& request = *static_cast<HttpRequest*>(self);
    return request.succeeds(request.on_tick_) ? 0 : 1;
  };
  CURL* const curl = curl_.get();
  curl_easy_setopt(curl, CURLOPT_URL, target.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "ainode/" AINODE_VERSION);
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, kStalledSeconds);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, failure_.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, write);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, this);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, tick);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, this);
  if (!target.ca_file.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, target.ca_file.c_str());
    curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, target.ca_file.c_str());
  }
  if (!target.token.empty()) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, target.token.c_str());
  }
}

// Nothing may be thrown through libcurl.
bool HttpRequest::succeeds(const std::function<void()>& callback) {
  try {
    callback();
    return true;
  } catch (...) {
    thrown_ = std::current_exception();
    return false;
  }
}

std::optional<int64_t> HttpRequest::seconds_to_retry(int retries) const {
  constexpr std::array<int64_t, 6> kPassing = {408, 429, 500, 502, 503, 504};
  constexpr std::array<int64_t, 5> kBackOffSeconds = {1, 2, 4, 8, 8};
  // The hub counts requests over five minutes.
  constexpr int64_t kLongestSeconds = 300;
  if (retries == std::ssize(kBackOffSeconds) || std::ranges::count(kPassing, status()) == 0)
    return std::nullopt;
  std::optional<int64_t> asked = parse_integer(header("retry-after").value_or(""));
  // As in `"api";r=0;t=55`, where t is the seconds until the count starts again.
  const std::string rate_limit = status() == 429 ? header("ratelimit").value_or("") : "";
  for (const std::string_view part : split(rate_limit, ';')) {
    if (trim(part).starts_with("t=")) asked = parse_integer(trim(part).substr(2));
  }
  if (asked > kLongestSeconds) return std::nullopt;
  return std::max<int64_t>(asked.value_or(kBackOffSeconds.at(retries)), 0);
}

HttpRequest::Outcome HttpRequest::perform() {
  for (int retries = 0;; ++retries) {
    const Outcome outcome = perform_once();
    const std::optional<int64_t> seconds =
        outcome == Outcome::kFailed ? seconds_to_retry(retries) : std::nullopt;
    if (!seconds) return outcome;
    const Clock::time_point again = seconds_from_now(static_cast<double>(*seconds));
    for (; Clock::now() < again; std::this_thread::sleep_for(Milliseconds(100))) on_tick_();
  }
}

HttpRequest::Outcome HttpRequest::perform_once() {
  failure_[0] = '\0';
  const CURLcode code = curl_easy_perform(curl_.get());
  if (thrown_) std::rethrow_exception(thrown_);
  if (code == CURLE_OK) return Outcome::kDone;
  if (failure_[0] == '\0')
    failure_.at(
        std::string_view(curl_easy_strerror(code)).copy(failure_.data(), failure_.size() - 1)) =
        '\0';
  return code == CURLE_RANGE_ERROR ? Outcome::kCannotResume : Outcome::kFailed;
}

HttpRequest::Outcome HttpRequest::get(int64_t first_byte, OnData on_data) {
  on_data_ = std::move(on_data);
  curl_easy_setopt(curl_.get(), CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(first_byte));
  return perform();
}

HttpRequest::Outcome HttpRequest::head(bool follows_redirects) {
  curl_easy_setopt(curl_.get(), CURLOPT_NOBODY, 1L);
  curl_easy_setopt(curl_.get(), CURLOPT_FOLLOWLOCATION, follows_redirects ? 1L : 0L);
  return perform();
}

int64_t HttpRequest::status() const {
  long status = 0;
  curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
  return status;
}

std::optional<std::string> HttpRequest::header(const char* name) const {
  curl_header* found = nullptr;
  if (curl_easy_header(curl_.get(), name, 0, CURLH_HEADER, -1, &found) != CURLHE_OK)
    return std::nullopt;
  return found->value;
}

}  // namespace ainode
