#include "ainode/node/registry/sources.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "ainode/common/base/error.h"
#include "ainode/common/base/log.h"
#include "ainode/common/base/units.h"
#include "ainode/common/model_info/checkpoint.h"
#include "ainode/common/model_info/classical.h"
#include "ainode/common/os/paths.h"
#include "ainode/node/registry/checked_files.h"
#include "ainode/node/registry/hub_lookup.h"
#include "ainode/node/registry/sha256.h"
#include "ainode/worker/models/families.h"

namespace ainode {
namespace {

namespace fs = std::filesystem;
using Kind = CatalogueEntry::Kind;
using OnProgress = Sources::OnProgress;
using Folders = std::optional<std::vector<std::string>>;

constexpr size_t kLongestId = 64;

std::string download_files(const CatalogueEntry& entry, const HubOptions& hub,
                           const OnProgress& on_progress) {
  return fetch_from_hub(entry, hub, [&](int64_t bytes) {
    on_progress(Progress{"downloading " + entry.id, bytes, entry.size_bytes()});
  });
}

void check_weights(const std::string& folder) {
  Checkpoint(folder, read_model_spec(folder)->tensors()).require_finite();
}

// The files in `folder` have just been found to be the entry's.
LocalModel local_model(const CatalogueEntry& entry, const std::string& folder) {
  return {entry.id, folder, read_checked_model_spec(folder), entry.revision,
          std::make_shared<CheckedFiles>(folder, entry.files)};
}

[[noreturn]] void fail_taken(const std::string& id) {
  // Removing it would not free the id.
  if (find_built_in(id) != nullptr)
    fail_invalid("there is a different model '{}' already; choose another id", id);
  fail_invalid(
      "there is a different model '{}' already; choose another id, or first run `ainode model "
      "remove {}`",
      id, id);
}

// The first of a stored model's files that is missing or has changed.
std::optional<std::string> find_damage(const Catalogue& catalogue, const CatalogueEntry& entry) {
  return first_mismatch(catalogue.folder_of(entry.id), entry.files, holds);
}

// Returns the entry that is then in the catalogue.
CatalogueEntry commit(const Catalogue& catalogue, const CatalogueEntry& entry,
                      const Catalogue::Draft& draft) {
  if (catalogue.add(entry, draft)) return entry;
  CatalogueEntry earlier = catalogue.find(entry.id);
  if (earlier.revision != entry.revision) fail_taken(entry.id);
  if (earlier.kind != Kind::kStored || !find_damage(catalogue, earlier)) return earlier;
  catalogue.remove(entry.id);
  if (!catalogue.add(entry, draft)) fail_taken(entry.id);
  return entry;
}

CatalogueEntry add_from_hub(const Sources& sources, CatalogueEntry entry,
                            const OnProgress& on_progress) {
  entry = pin_on_hub(std::move(entry), sources.hub, [&] { on_progress(std::nullopt); });
  if (sources.catalogue.has_added(entry.id) &&
      sources.catalogue.find(entry.id).revision != entry.revision) {
    fail_taken(entry.id);
  }
  // First, so that a catalogue which cannot be written to costs no download.
  const Catalogue::Draft draft(sources.catalogue);
  check_weights(download_files(entry, sources.hub, on_progress));
  return commit(sources.catalogue, entry, draft);
}

CatalogueEntry parse_hub_source(const std::string& id, std::string_view source) {
  const size_t at = source.find('@');
  const CatalogueEntry entry{
      .id = id,
      .origin = std::string(source.substr(0, at)),
      .revision = at == std::string_view::npos ? "main" : std::string(source.substr(at + 1))};
  if (!is_repository_name(entry.origin) ||
      !std::ranges::all_of(split(entry.revision, '/'), is_plain_name)) {
    fail_invalid("'hf://{}' is not hf://owner/name or hf://owner/name@revision",
                 shorten(source, 200));
  }
  return entry;
}

// Links are followed first. The error is the same whether or not the path exists.
void require_allowed(const std::string& path, const Folders& allowed) {
  if (!allowed) return;
  if (!fs::path(path).is_absolute()) {
    fail_invalid(
        "'{}' is not hf://owner/name, or an absolute path on the node's machine within add_from",
        shorten(path, 200));
  }
  std::error_code unreadable;
  const fs::path real = fs::weakly_canonical(path, unreadable);
  for (const std::string& folder : *allowed) {
    const fs::path inner = real.lexically_relative(fs::weakly_canonical(folder, unreadable));
    if (!inner.empty() && *inner.begin() != "..") return;
  }
  fail(ErrorCode::kPermissionDenied,
       "'{}', once links are followed, is outside the folders that the node may add from ({}); add "
       "it on the node's machine with AINODE_ADDRESS unset, or list its folder in add_from under "
       "[models]{}",
       shorten(path, 200), allowed->empty() ? "none" : join(*allowed), kInTheConfig);
}

void copy_file(const std::string& from, const std::string& to, const Folders& allowed,
               Progress& progress, const OnProgress& on_progress) {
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

CatalogueEntry add_from_folder(const Catalogue& catalogue, const std::string& id,
                               const std::string& folder, const Folders& allowed,
                               const OnProgress& on_progress) {
  require_allowed(folder, allowed);
  if (std::error_code absent; !fs::is_directory(folder, absent)) {
    fail_invalid("'{}' is not a folder; give the one that holds {}, or {} for a model on the hub",
                 shorten(folder, 200), kConfigFile,
                 is_repository_name(folder) ? "hf://" + folder : "hf://owner/name");
  }
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    const fs::path ending = file.path().extension();
    if (ending == ".json" || ending == ".safetensors" || ending == ".md")
      require_allowed(file.path(), allowed);
  }
  const std::vector<std::string> names = model_files_in(folder);
  // Before the copy, so that errors name the user's own files.
  read_checked_model_spec(folder);

  const Catalogue::Draft draft(catalogue);
  Progress progress{"copying " + id};
  for (const std::string& name : names)
    progress.total_bytes += file_size(formatted("{}/{}", folder, name)).value_or(0);
  CatalogueEntry entry{id, Kind::kStored, absolute_path(folder), "", read_licence(folder)};
  for (const std::string& name : names) {
    const std::string copy = formatted("{}/{}", draft.folder(), name);
    copy_file(formatted("{}/{}", folder, name), copy, allowed, progress, on_progress);
    entry.files.push_back(describe_file(copy));
  }
  check_weights(draft.folder());
  entry.traits = ModelTraits::of(*read_model_spec(draft.folder()));
  entry.revision = digest_of(entry.files).substr(0, 16);
  return commit(catalogue, entry, draft);
}

std::optional<std::string> find_spare(const Sources& sources, const CatalogueEntry& entry) {
  const auto found = sources.spare_folders.find(entry.id);
  if (found == sources.spare_folders.end()) return std::nullopt;
  const std::string& folder = found->second;
  if (!file_size(formatted("{}/{}", folder, kWeightsFile)) ||
      first_mismatch(folder, entry.files, has_size))
    return std::nullopt;
  return folder;
}

// Files whose digests are known are used where they are. Others are copied, which pins them.
std::optional<LocalModel> bring_spare(const Sources& sources, const CatalogueEntry& entry,
                                      const OnProgress& on_progress) try {
  const std::optional<std::string> folder = find_spare(sources, entry);
  if (!folder) return std::nullopt;
  if (!entry.is_pinned()) {
    const CatalogueEntry copy =
        add_from_folder(sources.catalogue, entry.id, *folder, std::nullopt, on_progress);
    return local_model(copy, sources.catalogue.folder_of(entry.id));
  }
  if (const auto path = first_mismatch(*folder, entry.files, holds))
    fail_invalid("{} is of another revision, or damaged", *path);
  return local_model(entry, *folder);
} catch (const std::exception& error) {
  if (as_error(error).code() == ErrorCode::kCancelled) throw;
  AINODE_LOG(WARNING) << "the copy of " << entry.id
                      << " on this machine is not used: " << error.what();
  return std::nullopt;
}

}  // namespace

std::optional<std::string> Sources::glance_at(const CatalogueEntry& entry) const {
  const std::optional<std::string> spare = find_spare(*this, entry);
  return spare ? spare : glance_at_cache(entry, hub);
}

std::string Sources::stamp(const CatalogueEntry& entry) const {
  return stamp_of(
      entry.kind == Kind::kHub ? glance_at(entry).value_or("") : catalogue.folder_of(entry.id),
      entry.files);
}

LocalModel Sources::bring(const CatalogueEntry& entry, const OnProgress& on_progress) const {
  if (entry.kind == Kind::kClassical) {
    return {entry.id, "", std::make_shared<ClassicalSpec>(entry.id), entry.revision};
  }
  if (entry.kind == Kind::kHub) {
    if (std::optional<LocalModel> spare = bring_spare(*this, entry, on_progress)) return *spare;
    const CatalogueEntry pinned =
        entry.is_pinned() ? entry : add_from_hub(*this, entry, on_progress);
    return local_model(pinned, download_files(pinned, hub, on_progress));
  }
  if (const std::optional<std::string> path = find_damage(catalogue, entry)) {
    fail(ErrorCode::kUnavailable,
         "{} is missing or has changed; restore it, or add the model '{}' again", *path, entry.id);
  }
  return local_model(entry, catalogue.folder_of(entry.id));
}

CatalogueEntry Sources::add(const std::string& id, const std::string& source,
                            const Folders& allowed_folders, const OnProgress& on_progress) const {
  if (!is_plain_name(id) || id.size() > kLongestId) {
    fail_invalid(
        "'{}' is not an id: up to {} letters, digits, '.', '_' and '-', of which the first is a "
        "letter or digit",
        shorten(id, 200), kLongestId);
  }
  // A model that was added before its id became a built-in one's can still be repaired.
  if (find_built_in(id) != nullptr && !catalogue.has_added(id))
    fail_invalid("'{}' is the id of a built-in model; choose another", id);
  try {
    std::string_view rest = source;
    return take_prefix(rest, {"hf://"})
               ? add_from_hub(*this, parse_hub_source(id, rest), on_progress)
               : add_from_folder(catalogue, id, source, allowed_folders, on_progress);
  } catch (const fs::filesystem_error& error) {
    fail(ErrorCode::kUnavailable, "cannot read {}: {}", error.path1().string(),
         error.code().message());
  }
}

}  // namespace ainode
