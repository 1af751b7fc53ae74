#pragma once

#include <string>

#include "ainode/common/os/file.h"

namespace ainode {

// A file that takes the place of standard error, for the node and its workers.
class LogFile {
 public:
  // Throws an Error if it cannot be written.
  LogFile(const std::string& path, int64_t max_bytes);

  void capture_standard_error() const;
  // Moves the lines to PATH.1 once they pass the limit, so at most two files are kept.
  void rotate_if_full() const;

 private:
  std::string path_;
  int64_t max_bytes_;
  File file_;
};

}  // namespace ainode
