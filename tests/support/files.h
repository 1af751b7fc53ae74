#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>

#include "ainode/common/base/error.h"

namespace ainode::test {

// A fresh folder, removed with its scope.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  std::string operator/(std::string_view name) const { return formatted("{}/{}", path_, name); }
  // Returns the file's path.
  std::string write(std::string_view name, std::string_view content) const;

 private:
  std::string path_;
};

std::string source_file(std::string_view name);
// Under $AINODE_SHARED, or else ../shared.
std::string shared_file(std::string_view name);

// The message of the Error that `action` throws.
std::string error_of(const std::function<void()>& action);

// Whether `condition` comes to hold within the time.
bool eventually(const std::function<bool()>& condition, double seconds = 120);

}  // namespace ainode::test

#define SKIP_WITHOUT_SHARED(name)                              \
  if (!::ainode::file_size(::ainode::test::shared_file(name))) \
  GTEST_SKIP() << "needs " << ::ainode::test::shared_file(name)

// Only for a GPU or for instructions of the processor. Any other skip fails CI, where
// bin/lib/check_skips.py tells the two apart by these words.
#define SKIP_FOR_HARDWARE(what) GTEST_SKIP() << "This machine lacks " << (what)
