#include "ainode/node/registry/checked_files.h"

#include <sys/stat.h>

#include "ainode/common/base/error.h"
#include "ainode/node/registry/sha256.h"

namespace ainode {

std::string stamp_of(const std::string& folder, const std::vector<ModelFile>& files) {
  std::string stamp;
  for (const ModelFile& file : files) {
    struct stat status{};
    stat(formatted("{}/{}", folder, file.name).c_str(), &status);
    // Unlike the time of modification, no program can set the time of change.
    stamp += formatted("{},{},{},{};", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                       status.st_ctim.tv_nsec);
  }
  return stamp;
}

std::optional<std::string> CheckedFiles::find_damage(const std::stop_token& stop) const {
  // A failing disk changes no stamp, so only a model's first start is spared a second reading.
  constexpr double kFreshSeconds = 10;
  if (look_unchanged() && seconds_since(checked_at_) < kFreshSeconds) return std::nullopt;
  for (const ModelFile& file : files_) {
    std::string path = formatted("{}/{}", folder_, file.name);
    try {
      if (describe_file(path, stop).sha256 == file.sha256) continue;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) return path;
    }
    is_damaged_ = true;
    return path;
  }
  return std::nullopt;
}

}  // namespace ainode
