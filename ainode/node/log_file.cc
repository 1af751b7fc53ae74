#include "ainode/node/log_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

namespace ainode {
namespace {

File open_for_appending(const std::string& path) {
  create_folders(parent_folder(path));
  // The group may read it, as log collectors expect.
  return {path, O_WRONLY | O_CREAT | O_APPEND, 0640};
}

}  // namespace

LogFile::LogFile(const std::string& path, int64_t max_bytes)
    : path_(path), max_bytes_(max_bytes), file_(open_for_appending(path)) {}

void LogFile::capture_standard_error() const { dup2(file_.fd(), STDERR_FILENO); }

void LogFile::rotate_if_full() const {
  if (file_size(path_) <= max_bytes_) return;
  // A copy, not a rename, since workers keep the file open. On a full disk the lines are dropped.
  std::error_code ignored;
  std::filesystem::copy_file(path_, path_ + ".1", std::filesystem::copy_options::overwrite_existing,
                             ignored);
  std::filesystem::resize_file(path_, 0, ignored);
}

}  // namespace ainode
