#include "ainode/node/registry/catalogue.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>

#include "ainode/common/base/error.h"
#include "ainode/common/base/model_name.h"
#include "ainode/common/os/paths.h"

namespace ainode {
namespace {

namespace fs = std::filesystem;

constexpr const char* kEntryFile = "/entry.json";

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

void sync_folder(const std::string& path) { File(path, O_RDONLY | O_DIRECTORY).sync(); }

// Nothing if another holds it, or it is gone.
std::optional<File> lock_folder(const std::string& path) {
  std::error_code absent;
  try {
    File folder(path, O_RDONLY | O_DIRECTORY);
    if (folder.try_lock() && fs::exists(path, absent)) return folder;
  } catch (const Error&) {
    if (fs::exists(path, absent)) throw;
  }
  return std::nullopt;
}

std::string unique_name() {
  std::random_device random;
  return formatted("{}-{}", random(), random());
}

}  // namespace

Catalogue::Draft::Draft(const Catalogue& catalogue) {
  if (catalogue.folder_.empty()) {
    fail(ErrorCode::kUnavailable, "there is no home folder to keep models in; set AINODE_HOME");
  }
  create_private_folder(parent_folder(catalogue.folder_));
  create_private_folder(catalogue.folder_);
  catalogue.remove_abandoned_drafts();
  // Until it is locked, another process may take it for abandoned.
  while (!lock_) {
    path_ = formatted("{}/{}", catalogue.drafts_folder(), unique_name());
    create_folders(path_);
    lock_ = lock_folder(path_);
  }
  create_folders(folder());
}

Catalogue::Draft::~Draft() {
  std::error_code left_for_later;
  fs::remove_all(path_, left_for_later);
}

void Catalogue::remove_abandoned_drafts() const {
  for (const std::string& name : names_in(drafts_folder())) {
    const std::string path = formatted("{}/{}", drafts_folder(), name);
    std::error_code left_for_later;
    if (!fs::is_directory(path, left_for_later)) continue;
    if (const std::optional<File> lock = lock_folder(path)) fs::remove_all(path, left_for_later);
  }
}

Catalogue Catalogue::own() {
  try {
    const std::string folder = in_ainode_home("models");
    // Fine-tuned weights are private, and the folder may have been restored or copied.
    std::error_code absent_or_not_ours;
    fs::permissions(folder, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove,
                    absent_or_not_ours);
    return Catalogue(folder);
  } catch (const Error&) {
    return {};
  }
}

std::string Catalogue::folder_of(std::string_view id) const {
  return formatted("{}/{}", folder_, id);
}

bool Catalogue::has_added(std::string_view id) const {
  std::error_code absent;
  return !folder_.empty() && is_plain_name(id) && fs::is_directory(folder_of(id), absent);
}

std::vector<std::string> Catalogue::ids() const {
  std::vector<std::string> ids;
  for (const CatalogueEntry& model : built_in_models()) ids.push_back(model.id);
  for (const std::string& name : names_in(folder_)) {
    if (has_added(name) && find_built_in(name) == nullptr) ids.push_back(name);
  }
  return ids;
}

void Catalogue::fail_unknown(std::string_view name) const {
  // These are how a shared pool and an average are shown, so users try them as names.
  if (const size_t at = name.find_first_of(",+"); at != std::string_view::npos) {
    fail(ErrorCode::kUnknownModel, "unknown model '{}'; {}", shorten(name, 200),
         name[at] == ',' ? "name just one, since any classical method stands for their pool"
                         : "to average models, put commas between them, as in 'chronos-2,ets'");
  }
  const std::vector<std::string> known = ids();
  fail(ErrorCode::kUnknownModel, "unknown model '{}'; the nearest is '{}'. The models are {}",
       shorten(name, 200), nearest_name(model_id(name), {known.begin(), known.end()}),
       shorten(join(known), 1000));
}

CatalogueEntry Catalogue::find(std::string_view name) const {
  const std::string_view id = model_id(name);
  const CatalogueEntry* built_in = find_built_in(id);
  CatalogueEntry entry;
  if (has_added(id)) {
    const std::string path = folder_of(id) + kEntryFile;
    try {
      if (!file_size(path)) fail_invalid("{} is missing", path);
      entry = parse_entry(std::string(id), read_file(path), path);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kInvalidArgument) throw;
      fail(ErrorCode::kUnavailable,
           "the entry of the model '{}' is damaged ({}); restore it, or remove the model and add "
           "it again",
           id, error.what());
    }
  } else if (built_in != nullptr) {
    entry = *built_in;
  } else {
    fail_unknown(name);
  }
  const bool is_known =
      names_model(name, entry.label()) ||
      (built_in != nullptr && !built_in->is_pinned() && name == built_in->label());
  if (!is_known) {
    fail(ErrorCode::kUnknownModel, "unknown revision in the model '{}'; this node has {}",
         shorten(name, 200), entry.label());
  }
  return entry;
}

bool Catalogue::add(const CatalogueEntry& entry, const Draft& draft) const {
  const File file(draft.folder() + kEntryFile, O_WRONLY | O_CREAT | O_TRUNC);
  file.write_at(0, format_entry(entry));
  file.sync();
  sync_folder(draft.folder());
  if (std::rename(draft.folder().c_str(), folder_of(entry.id).c_str()) != 0) {
    const int cause = errno;
    if (has_added(entry.id)) return false;
    errno = cause;
    fail_errno(formatted("cannot create {}", folder_of(entry.id)));
  }
  sync_folder(folder_);
  sync_folder(parent_folder(folder_));
  return true;
}

void Catalogue::require_added(std::string_view id) const {
  if (has_added(id)) return;
  const CatalogueEntry entry = find(id);
  if (entry.id != id) fail_invalid("give the model's id alone: {}", entry.id);
  fail_invalid(
      "the model '{}' is built in, and cannot be removed; `ainode model unload` frees its memory{}",
      id,
      entry.kind == CatalogueEntry::Kind::kHub
          ? ", and any download of it is in the Hugging Face cache"
          : "");
}

// It needs no room, so it works on a full disk.
void Catalogue::remove(std::string_view id) const {
  require_added(id);
  create_folders(drafts_folder());
  if (std::rename(folder_of(id).c_str(),
                  formatted("{}/{}", drafts_folder(), unique_name()).c_str()) != 0 &&
      errno != ENOENT) {
    fail_errno(formatted("cannot remove {}", folder_of(id)));
  }
  sync_folder(folder_);
  remove_abandoned_drafts();
}

}  // namespace ainode
