#include "tests/support/files.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "ainode/common/base/clock.h"
#include "ainode/common/os/file.h"
#include "ainode/common/os/paths.h"

namespace ainode::test {

TempFolder::TempFolder() : path_(std::filesystem::temp_directory_path() / "ainode-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) fail_errno("cannot create a temporary folder");
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempFolder::write(std::string_view name, std::string_view content) const {
  std::string path = *this / name;
  create_folders(parent_folder(path));
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

std::string source_file(std::string_view name) {
  return formatted("{}{}", AINODE_SOURCE_DIR "/", name);
}

std::string shared_file(std::string_view name) {
  return formatted("{}/{}", environment("AINODE_SHARED").value_or(source_file("../shared")), name);
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

bool eventually(const std::function<bool()>& condition, double seconds) {
  const Clock::time_point deadline = seconds_from_now(seconds);
  while (!condition()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(Milliseconds(10));
  }
  return true;
}

}  // namespace ainode::test
