#include "ainode/registry/download.h"

#include <curl/curl.h>

#include <array>
#include <exception>
#include <memory>

#include "ainode/base/error.h"

namespace ainode {
namespace {

constexpr long kConnectSeconds = 15;
constexpr long kStalledSeconds = 60;
constexpr int kMostTransfers = 20;

// One HTTP request for the rest of the file.
class Transfer {
 public:
  Transfer(const Download& source, const File& file)
      : source_(source), file_(file), size_bytes_(file.size()) {}

  CURLcode run() {
    static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
    const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(),
                                                                     curl_easy_cleanup);
    if (initialised != CURLE_OK || !handle) return CURLE_FAILED_INIT;
    configure(handle.get());
    const CURLcode code = curl_easy_perform(handle.get());
    if (write_failure_) std::rethrow_exception(write_failure_);
    return code;
  }

  std::string explain(CURLcode code) const {
    if (code == CURLE_OK) return "the file on the server is shorter than it should be";
    return detail_[0] != '\0' ? detail_.data() : curl_easy_strerror(code);
  }

 private:
  void configure(CURL* curl) {
    curl_easy_setopt(curl, CURLOPT_URL, source_.url.c_str());
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "ainode/" AINODE_VERSION);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, kStalledSeconds);
    curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(size_bytes_));
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail_.data());
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, &Transfer::on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, this);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, &Transfer::on_tick);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, this);
    if (!source_.ca_file.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, source_.ca_file.c_str());
    if (!source_.token.empty()) {
      curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, source_.token.c_str());
    }
  }

  static size_t on_data(char* data, size_t /*always one*/, size_t bytes, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    try {
      if (transfer.size_bytes_ + static_cast<int64_t>(bytes) > transfer.source_.size_bytes) {
        transfer.file_.truncate();
        fail(ErrorCode::kUnavailable, "the file on the server is longer than it should be");
      }
      transfer.file_.write_at(transfer.size_bytes_, {data, bytes});
      transfer.size_bytes_ += static_cast<int64_t>(bytes);
      return bytes;
    } catch (...) {
      transfer.write_failure_ = std::current_exception();
      return CURL_WRITEFUNC_ERROR;
    }
  }

  static int on_tick(void* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    const auto& transfer = *static_cast<Transfer*>(self);
    return transfer.source_.on_progress(transfer.size_bytes_) ? 0 : 1;
  }

  const Download& source_;
  const File& file_;
  int64_t size_bytes_;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::exception_ptr write_failure_;
};

}  // namespace

void download(const Download& source, const File& file) {
  if (file.size() > source.size_bytes) file.truncate();
  for (int attempt = 1; file.size() < source.size_bytes; ++attempt) {
    const int64_t size_before = file.size();
    Transfer transfer(source, file);
    const CURLcode code = transfer.run();
    if (code == CURLE_ABORTED_BY_CALLBACK)
      fail(ErrorCode::kCancelled, "the download was cancelled");
    if (file.size() == source.size_bytes) return;

    const bool cannot_resume = code == CURLE_RANGE_ERROR;
    const bool broke_off = code != CURLE_OK && file.size() > size_before;
    if (attempt == kMostTransfers || (!cannot_resume && !broke_off)) {
      fail(ErrorCode::kUnavailable, transfer.explain(code));
    }
    if (cannot_resume) file.truncate();
  }
}

}  // namespace ainode
