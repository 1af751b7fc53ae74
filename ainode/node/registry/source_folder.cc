#include "ainode/node/registry/source_folder.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"
#include "ainode/common/model_info/checkpoint.h"

namespace ainode {
namespace {

namespace fs = std::filesystem;

void require_allowed(const std::string& path, const Sources::Folders& allowed) {
  if (!allowed || is_allowed(path, allowed)) return;
  if (!fs::path(path).is_absolute()) {
    fail_invalid(
        "'{}' is not hf://owner/name, or an absolute path on the node's machine within add_from",
        shorten(path, 200));
  }
  fail(ErrorCode::kPermissionDenied,
       "'{}', once links are followed, is outside the folders that the node may add from ({}); add "
       "it on the node's machine with AINODE_ADDRESS unset, or list its folder in add_from under "
       "[models]{}",
       shorten(path, 200), allowed->empty() ? "none" : join(*allowed), kInTheConfig);
}

void copy_file(const std::string& from, const std::string& to, const Sources::Folders& allowed,
               Progress& progress, const Sources::OnProgress& on_progress) {
  // Since it was checked, the file may have become a pipe or a link.
  const File source(from, O_RDONLY | O_NONBLOCK);
  require_allowed(formatted("/proc/self/fd/{}", source.fd()), allowed);
  const File copy(to, O_WRONLY | O_CREAT | O_EXCL);
  const int64_t size_bytes = source.size();
  std::string piece;
  for (int64_t offset = 0; offset < size_bytes; offset += std::ssize(piece)) {
    piece.resize(std::min(kMiB, size_bytes - offset));
    source.read_at(offset, piece.data(), piece.size());
    copy.write_at(offset, piece);
    progress.done_bytes += std::ssize(piece);
    on_progress(progress);
  }
  copy.sync();
}

}  // namespace

bool is_allowed(const std::string& path, const Sources::Folders& allowed) {
  if (!allowed) return true;
  if (!fs::path(path).is_absolute()) return false;
  std::error_code unreadable;
  const fs::path real = fs::weakly_canonical(path, unreadable);
  return std::ranges::any_of(*allowed, [&](const std::string& folder) {
    const fs::path inner = real.lexically_relative(fs::weakly_canonical(folder, unreadable));
    return !inner.empty() && *inner.begin() != "..";
  });
}

void require_source_folder(const std::string& folder, const Sources::Folders& allowed) {
  require_allowed(folder, allowed);
  if (std::error_code absent; !fs::is_directory(folder, absent)) {
    fail_invalid(
        "'{}' is not a folder; give the one that holds {} or {}, or {} for a model on the hub",
        shorten(folder, 200), kConfigFile, kAdapterConfigFile,
        is_repository_name(folder) ? "hf://" + folder : "hf://owner/name");
  }
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    const fs::path ending = file.path().extension();
    if (ending == ".json" || ending == ".safetensors" || ending == ".md")
      require_allowed(file.path(), allowed);
  }
}

void copy_files(const std::string& from, const std::vector<std::string>& names,
                const std::string& to, const Sources::Folders& allowed, const std::string& id,
                const Sources::OnProgress& on_progress) {
  Progress progress{"copying " + id};
  for (const std::string& name : names)
    progress.total_bytes += file_size(formatted("{}/{}", from, name)).value_or(0);
  for (const std::string& name : names) {
    copy_file(formatted("{}/{}", from, name), formatted("{}/{}", to, name), allowed, progress,
              on_progress);
  }
}

}  // namespace ainode
