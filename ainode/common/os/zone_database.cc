#include "ainode/common/os/zone_database.h"

#include <mutex>
#include <string>

#include "ainode/common/os/paths.h"

namespace ainode {
namespace {

// Where the standard library reads rules from. While it is null, it takes its built-in ones.
const char*& zoneinfo_folder() {
  static const char* folder = nullptr;
  return folder;
}

}  // namespace

const std::chrono::tzdb& newest_zone_database() {
  static const std::string folder = environment("TZDIR").value_or("/usr/share/zoneinfo");
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const std::chrono::tzdb& loaded = std::chrono::get_tzdb();
  zoneinfo_folder() = folder.c_str();
  // Versions such as 2025b sort as text.
  return std::chrono::remote_version() > loaded.version ? std::chrono::reload_tzdb() : loaded;
}

}  // namespace ainode

// libstdc++ calls this in place of its own, which names a folder of the machine that built it.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
namespace __gnu_cxx {
// NOLINTNEXTLINE(misc-use-internal-linkage)
[[gnu::visibility("default")]] const char* zoneinfo_dir_override() {
  return ainode::zoneinfo_folder();
}
}  // namespace __gnu_cxx
