#include "ainode/node/registry/download.h"

#include "ainode/common/base/error.h"

namespace ainode {

void download(const HttpTarget& source, int64_t size_bytes, const File& file,
              const OnBytes& on_bytes) {
  using Outcome = HttpRequest::Outcome;
  constexpr int kMostRequests = 20;
  if (file.size() > size_bytes) file.truncate();
  for (int attempt = 1; file.size() < size_bytes; ++attempt) {
    const int64_t before_bytes = file.size();
    int64_t held_bytes = before_bytes;
    HttpRequest request(source, [&] { on_bytes(held_bytes); });
    const Outcome outcome = request.get(before_bytes, [&](std::string_view data) {
      if (held_bytes + std::ssize(data) > size_bytes) {
        file.truncate();
        fail(ErrorCode::kUnavailable, "the file on the server is longer than it should be");
      }
      file.write_at(held_bytes, data);
      held_bytes += std::ssize(data);
    });
    if (held_bytes == size_bytes) return;
    if (outcome == Outcome::kDone) {
      fail(ErrorCode::kUnavailable, "the file on the server is shorter than it should be");
    }
    if (attempt == kMostRequests || (outcome == Outcome::kFailed && held_bytes == before_bytes)) {
      fail(ErrorCode::kUnavailable, "{}", request.failure());
    }
    if (outcome == Outcome::kCannotResume) file.truncate();
  }
}

}  // namespace ainode
