#include "ainode/node/registry/hub_cache.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "ainode/common/base/clock.h"
#include "ainode/common/base/error.h"
#include "ainode/common/os/paths.h"
#include "ainode/node/registry/sha256.h"

namespace ainode {
namespace {

namespace fs = std::filesystem;

// One repository's part of the cache.
class CachedRepository {
 public:
  CachedRepository(const CatalogueEntry& model, const HubOptions& options)
      : model_(model), options_(options) {}

  std::string folder() const { return options_.repository_folder(model_); }
  std::string pinned_snapshot() const {
    return formatted("{}/snapshots/{}", folder(), model_.revision);
  }

  // A revision also moves when only the model card is edited, so any one with these files will do.
  std::optional<std::string> find_snapshot(decltype(&holds) matches) const {
    std::vector<std::string> snapshots = {pinned_snapshot()};
    std::error_code absent;
    for (const fs::directory_entry& entry :
         fs::directory_iterator(folder() + "/snapshots", absent)) {
      if (entry.path().filename() != model_.revision) snapshots.push_back(entry.path());
    }
    for (const std::string& snapshot : snapshots) {
      if (!first_mismatch(snapshot, model_.files, matches)) return snapshot;
    }
    return std::nullopt;
  }

  void add(const ModelFile& file, const OnBytes& on_bytes) const {
    const std::string link = formatted("{}/{}", pinned_snapshot(), file.name);
    const std::string blob = formatted("{}/blobs/{}", folder(), file.sha256);
    const std::string lock_path = formatted("{}/.locks/{}/{}.lock", options_.cache_folder,
                                            fs::path(folder()).filename().string(), file.sha256);
    for (const std::string& path : {link, blob, lock_path}) create_folders(parent_folder(path));

    const File lock(lock_path, O_RDWR | O_CREAT);
    while (!lock.try_lock()) {
      on_bytes(file_size(blob + ".incomplete").value_or(0));
      std::this_thread::sleep_for(Milliseconds(100));
    }
    if (holds(link, file)) return;
    const std::optional<std::string> found = find_blob(file);
    if (!found) download_blob(file, blob, on_bytes);
    fs::remove(link);
    fs::create_symlink("../../blobs/" + found.value_or(file.sha256), link);
  }

  // Whether `add` would need no download.
  bool has(const ModelFile& file) const {
    return find_blob(file) || holds(formatted("{}/{}", pinned_snapshot(), file.name), file);
  }

  // For an error's cause: says so if a copy has brought a link without its file.
  std::string describe_dangling_link() const {
    for (const ModelFile& file : model_.files) {
      const std::string link = formatted("{}/{}", pinned_snapshot(), file.name);
      std::error_code absent;
      if (fs::is_symlink(link, absent) && !fs::exists(link, absent))
        return formatted("{} is a link to a file that is missing, and ", link);
    }
    return "";
  }

  // `hf cache prune` deletes every snapshot that no ref names. `main` is left alone, since offline
  // clients resolve through it. A ref must not end in a newline.
  void protect(const std::string& snapshot) const try {
    const std::string commit = fs::path(snapshot).filename();
    const std::string ref = formatted("{}/refs/ainode/{}", folder(), commit);
    if (!is_digest(commit, 40) || file_size(ref)) return;
    create_folders(parent_folder(ref));
    replace_file(ref, commit);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): nothing can prune a read-only cache.
  }

 private:
  // The name of a blob that holds the file. A copy that skipped the links still has the blobs, and
  // the hub's own client names a small file's by another digest.
  std::optional<std::string> find_blob(const ModelFile& file) const {
    std::error_code absent;
    for (const fs::directory_entry& blob : fs::directory_iterator(folder() + "/blobs", absent)) {
      std::string name = blob.path().filename();
      const bool may_hold_it = name == file.sha256 || is_digest(name, 40);
      if (may_hold_it && holds(blob.path(), file)) return name;
    }
    return std::nullopt;
  }

  void download_blob(const ModelFile& file, const std::string& blob,
                     const OnBytes& on_bytes) const {
    const File partial(blob + ".incomplete", O_RDWR | O_CREAT);
    while (true) {
      const bool resumed = partial.size() > 0;
      download(options_.target(options_.file_url(model_, file.name)), file.size_bytes, partial,
               on_bytes);
      const std::string digest = describe_file(blob + ".incomplete").sha256;
      if (digest == file.sha256) break;
      partial.truncate();
      // The old part may have been the bad one.
      if (resumed) continue;
      fail(ErrorCode::kUnavailable,
           "{} arrived with the SHA-256 {} instead of {}, and was discarded", file.name, digest,
           file.sha256);
    }
    partial.sync();
    fs::rename(blob + ".incomplete", blob);
  }

  const CatalogueEntry& model_;
  const HubOptions& options_;
};

}  // namespace

HubOptions HubOptions::from_environment() {
  const auto is_on = [](const char* variable) {
    const std::string text = lower_case(environment(variable).value_or(""));
    return text == "1" || text == "true" || text == "yes" || text == "on";
  };
  std::optional<std::string> home = environment("HF_HOME");
  const std::optional<std::string> cache = environment("HF_HUB_CACHE");
  // A service that is given its cache needs no home folder.
  if (!home && (!cache || environment("HOME") || environment("XDG_CACHE_HOME")))
    home = xdg_folder("XDG_CACHE_HOME", ".cache") + "/huggingface";
  HubOptions options{.endpoint = environment("HF_ENDPOINT").value_or("https://huggingface.co"),
                     .cache_folder = absolute_path(cache.value_or(home.value_or("") + "/hub")),
                     .ca_file = trusted_authorities_file(),
                     .offline = is_on("HF_HUB_OFFLINE")};
  if (options.endpoint.ends_with('/')) options.endpoint.pop_back();
  if (is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return options;
  options.token =
      trim(environment("HF_TOKEN").value_or(environment("HUGGING_FACE_HUB_TOKEN").value_or("")));
  const std::string token_file =
      environment("HF_TOKEN_PATH").value_or(home ? *home + "/token" : "");
  if (!token_file.empty()) options.token_file = absolute_path(token_file);
  return options;
}

HttpTarget HubOptions::target(std::string url) const {
  return {std::move(url), token.empty() ? read_if_present(token_file) : token, ca_file};
}

std::string HubOptions::file_url(const CatalogueEntry& model, const std::string& name) const {
  return formatted("{}/{}/resolve/{}/{}", endpoint, model.origin, model.revision, name);
}

std::string HubOptions::repository_folder(const CatalogueEntry& model) const {
  return formatted("{}/models--{}", cache_folder, join(split(model.origin, '/'), "--"));
}

void HubOptions::fail_download(const CatalogueEntry& model, std::string_view cause) const {
  fail(ErrorCode::kUnavailable,
       "the model '{}' has no intact copy on this machine and cannot be downloaded from {} ({}). "
       "Try again when that is put right, or run `hf download {} --revision {}` elsewhere and copy "
       "its folder, with `cp -rL` so that links are followed, to {}. If you change an HF_ "
       "variable, run `ainode stop`, since a node reads those once",
       model.id, endpoint, cause, model.origin, model.revision, repository_folder(model));
}

std::string fetch_from_hub(const CatalogueEntry& model, const HubOptions& options,
                           const OnBytes& on_bytes) {
  const CachedRepository repository(model, options);
  if (const std::optional<std::string> snapshot = repository.find_snapshot(holds)) {
    repository.protect(*snapshot);
    return *snapshot;
  }
  try {
    const auto is_here = [&](const ModelFile& file) { return repository.has(file); };
    if (options.offline && !std::ranges::all_of(model.files, is_here))
      fail(ErrorCode::kUnavailable, "HF_HUB_OFFLINE is set");
    int64_t earlier_bytes = 0;
    for (const ModelFile& file : model.files) {
      repository.add(file, [&](int64_t bytes) { on_bytes(earlier_bytes + bytes); });
      earlier_bytes += file.size_bytes;
    }
    repository.protect(repository.pinned_snapshot());
    return repository.pinned_snapshot();
  } catch (const std::exception& error) {
    if (as_error(error).code() == ErrorCode::kCancelled) throw;
    options.fail_download(model, repository.describe_dangling_link() + error.what());
  }
}

std::optional<std::string> glance_at_cache(const CatalogueEntry& model, const HubOptions& options) {
  if (!model.is_pinned()) return std::nullopt;
  return CachedRepository(model, options).find_snapshot(has_size);
}

}  // namespace ainode
