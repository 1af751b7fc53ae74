#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "ainode/common/base/clock.h"
#include "ainode/node/registry/entry.h"

namespace ainode {

// Text that changes whenever one of the files is written to, replaced or removed.
std::string stamp_of(const std::string& folder, const std::vector<ModelFile>& files);

// Detects changes to a model's files. Make it right after their SHA-256 was verified. Thread-safe.
class CheckedFiles final : public FileGuard {
 public:
  CheckedFiles(std::string folder, std::vector<ModelFile> files)
      : folder_(std::move(folder)), files_(std::move(files)), checked_stamp_(stamp()) {}

  std::string stamp() const override { return stamp_of(folder_, files_); }
  bool look_unchanged() const override { return !is_damaged_ && stamp() == checked_stamp_; }
  std::optional<std::string> find_damage(const std::stop_token& stop) const override;

 private:
  const std::string folder_;
  const std::vector<ModelFile> files_;
  const std::string checked_stamp_;
  const Clock::time_point checked_at_ = Clock::now();
  mutable std::atomic<bool> is_damaged_ = false;
};

}  // namespace ainode
