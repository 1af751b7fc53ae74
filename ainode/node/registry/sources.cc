#include "ainode/node/registry/sources.h"

#include <filesystem>

#include "ainode/common/base/error.h"
#include "ainode/common/base/log.h"
#include "ainode/common/model_info/checkpoint.h"
#include "ainode/common/model_info/classical.h"
#include "ainode/common/os/paths.h"
#include "ainode/node/registry/adapter_source.h"
#include "ainode/node/registry/checked_files.h"
#include "ainode/node/registry/hub_lookup.h"
#include "ainode/node/registry/sha256.h"
#include "ainode/node/registry/source_folder.h"
#include "ainode/worker/models/families.h"

namespace ainode {
namespace {

namespace fs = std::filesystem;
using Kind = CatalogueEntry::Kind;
using OnProgress = Sources::OnProgress;
using Folders = Sources::Folders;

constexpr size_t kLongestId = 64;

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

// `entry` is pinned.
CatalogueEntry add_from_hub(const Sources& sources, const CatalogueEntry& entry,
                            const OnProgress& on_progress) {
  if (sources.catalogue.has_added(entry.id) &&
      sources.catalogue.find(entry.id).revision != entry.revision) {
    fail_taken(entry.id);
  }
  // First, so that a catalogue which cannot be written to costs no download.
  const Catalogue::Draft draft(sources.catalogue);
  check_weights(sources.download(entry, on_progress));
  return commit(sources.catalogue, entry, draft);
}

// Adds the checkpoint that has been written into `draft`, whose files are `names`.
CatalogueEntry store(const Catalogue& catalogue, CatalogueEntry entry,
                     const std::vector<std::string>& names, const Catalogue::Draft& draft) {
  for (const std::string& name : names)
    entry.files.push_back(describe_file(formatted("{}/{}", draft.folder(), name)));
  check_weights(draft.folder());
  entry.traits = ModelTraits::of(*read_model_spec(draft.folder()));
  entry.revision = digest_of(entry.files).substr(0, 16);
  return commit(catalogue, entry, draft);
}

CatalogueEntry add_from_folder(const Catalogue& catalogue, const std::string& id,
                               const std::string& folder, const Folders& allowed,
                               const OnProgress& on_progress) {
  const std::vector<std::string> names = model_files_in(folder);
  // Before the copy, so that errors name the user's own files.
  read_checked_model_spec(folder);
  const Catalogue::Draft draft(catalogue);
  copy_files(folder, names, draft.folder(), allowed, id, on_progress);
  return store(catalogue, {id, Kind::kStored, absolute_path(folder), "", read_licence(folder)},
               names, draft);
}

// `adapter` has been found to be allowed, or is in the Hugging Face cache.
CatalogueEntry add_merged(const Sources& sources, const Sources::Addition& addition,
                          const CheckpointFolder& adapter, const std::string& origin,
                          const OnProgress& on_progress) {
  // First, so that a catalogue which cannot be written to costs no download of the base model.
  const Catalogue::Draft draft(sources.catalogue);
  const std::string licence =
      merge_adapter(sources, addition, adapter, draft.folder(), on_progress);
  return store(sources.catalogue, {addition.id, Kind::kStored, origin, "", licence},
               {std::string(kConfigFile), std::string(kWeightsFile)}, draft);
}

void require_no_base(const Sources::Addition& addition) {
  if (addition.base.empty()) return;
  fail_invalid("{} holds no adapter, so it needs no base model; leave out --base",
               shorten(addition.source, 200));
}

CatalogueEntry add_hub_source(const Sources& sources, const Sources::Addition& addition,
                              const OnProgress& on_progress) {
  const CatalogueEntry entry =
      sources.pin(parse_hub_source(addition.id, addition.source), on_progress);
  if (is_adapter(entry)) {
    return add_merged(sources, addition, {sources.download(entry, on_progress), entry.licence},
                      formatted("{}{}@{}", kHubScheme, entry.origin, entry.revision), on_progress);
  }
  require_no_base(addition);
  return add_from_hub(sources, entry, on_progress);
}

CatalogueEntry add_folder_source(const Sources& sources, const Sources::Addition& addition,
                                 const OnProgress& on_progress) {
  const std::string& folder = addition.source;
  require_source_folder(folder, addition.allowed_folders);
  if (has_adapter(files_in(folder))) {
    return add_merged(sources, addition, {folder, read_licence(folder), /*is_users=*/true},
                      absolute_path(folder), on_progress);
  }
  // Its error, which may name a subfolder with an adapter, is the more useful.
  model_files_in(folder);
  require_no_base(addition);
  return add_from_folder(sources.catalogue, addition.id, folder, addition.allowed_folders,
                         on_progress);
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

CatalogueEntry Sources::pin(const CatalogueEntry& entry, const OnProgress& on_progress) const {
  return pin_on_hub(entry, hub, [&] { on_progress(std::nullopt); });
}

std::string Sources::download(const CatalogueEntry& entry, const OnProgress& on_progress) const {
  return fetch_from_hub(entry, hub, [&](int64_t bytes) {
    on_progress(Progress{"downloading " + entry.id, bytes, entry.size_bytes()});
  });
}

LocalModel Sources::bring(const CatalogueEntry& entry, const OnProgress& on_progress) const {
  if (entry.kind == Kind::kClassical) {
    return {entry.id, "", std::make_shared<ClassicalSpec>(entry.id), entry.revision};
  }
  if (entry.kind == Kind::kHub) {
    if (std::optional<LocalModel> spare = bring_spare(*this, entry, on_progress)) return *spare;
    const CatalogueEntry pinned =
        entry.is_pinned() ? entry : add_from_hub(*this, pin(entry, on_progress), on_progress);
    return local_model(pinned, download(pinned, on_progress));
  }
  if (const std::optional<std::string> path = find_damage(catalogue, entry)) {
    fail(ErrorCode::kUnavailable,
         "{} is missing or has changed; restore it, or add the model '{}' again", *path, entry.id);
  }
  return local_model(entry, catalogue.folder_of(entry.id));
}

CatalogueEntry Sources::add(const Addition& addition, const OnProgress& on_progress) const {
  const std::string& id = addition.id;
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
    return addition.source.starts_with(kHubScheme)
               ? add_hub_source(*this, addition, on_progress)
               : add_folder_source(*this, addition, on_progress);
  } catch (const fs::filesystem_error& error) {
    fail(ErrorCode::kUnavailable, "cannot read {}: {}", error.path1().string(),
         error.code().message());
  }
}

}  // namespace ainode
