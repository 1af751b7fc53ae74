#include "ainode/common/os/paths.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <filesystem>

#include "ainode/common/base/error.h"
#include "ainode/common/os/file.h"

namespace ainode {
namespace {

std::filesystem::path find_own_binary() noexcept {
  Dl_info info{};
  link_map* module = nullptr;
  dladdr1(reinterpret_cast<void*>(&find_own_binary), &info, reinterpret_cast<void**>(&module),
          RTLD_DL_LINKMAP);
  // The main program has no name in the link map.
  const bool is_plugin = module != nullptr && module->l_name[0] != '\0';
  std::error_code ignored;
  return std::filesystem::canonical(is_plugin ? module->l_name : "/proc/self/exe", ignored);
}

// Found at load, before the host changes its folder or a rebuild replaces the file.
const std::filesystem::path kOwnBinary = find_own_binary();

}  // namespace

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::string xdg_folder(const char* variable, std::string_view default_under_home) {
  if (auto folder = environment(variable)) return *folder;
  const auto home = environment("HOME");
  if (!home) fail_invalid("neither HOME nor {} is set; set one of them", variable);
  return formatted("{}/{}", *home, default_under_home);
}

std::string in_ainode_home(std::string_view name) {
  auto home = environment("AINODE_HOME");
  if (!home) home = xdg_folder("XDG_DATA_HOME", ".local/share") + "/ainode";
  return absolute_path(formatted("{}/{}", *home, name));
}

std::string installed_file(std::string_view relative_path) {
  return kOwnBinary.parent_path().parent_path() / relative_path;
}

std::string trusted_authorities_file() {
  for (const char* variable : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    if (const auto path = environment(variable)) return absolute_path(*path);
  }
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (file_size(path)) return path;
  }
  return {};
}

std::string absolute_path(const std::string& path) {
  return std::filesystem::absolute(path).lexically_normal();
}

}  // namespace ainode
