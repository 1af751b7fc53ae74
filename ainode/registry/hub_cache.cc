#include "ainode/registry/hub_cache.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "ainode/base/clock.h"
#include "ainode/base/error.h"
#include "ainode/base/paths.h"
#include "ainode/registry/sha256.h"

namespace ainode {
namespace {

namespace fs = std::filesystem;

// One repository's part of the cache.
class CachedRepository {
 public:
  CachedRepository(const CatalogueEntry& model, const HubOptions& options)
      : model_(model), options_(options) {}

  std::string folder() const { return options_.repository_folder(model_); }
  std::string pinned_snapshot() const { return cat(folder(), "/snapshots/", model_.revision); }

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
    const std::string link = cat(pinned_snapshot(), "/", file.name);
    const std::string blob = cat(folder(), "/blobs/", file.sha256);
    const std::string lock_path =
        cat(options_.cache_folder, "/.locks/", fs::path(folder()).filename().string(), "/",
            file.sha256, ".lock");
    for (const std::string& path : {link, blob, lock_path}) create_folders(parent_folder(path));

    const File lock(lock_path, O_RDWR | O_CREAT);
    while (!lock.try_lock()) {
      on_bytes(file_size(blob + ".incomplete").value_or(0));
      std::this_thread::sleep_for(Milliseconds(100));
    }
    if (holds(link, file)) return;
    if (!holds(blob, file)) download_blob(file, blob, on_bytes);
    fs::remove(link);
    fs::create_symlink("../../blobs/" + file.sha256, link);
  }

 private:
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
      fail(ErrorCode::kUnavailable, file.name, " arrived with the SHA-256 ", digest, " instead of ",
           file.sha256, ", and was discarded");
    }
    partial.sync();
    fs::rename(blob + ".incomplete", blob);
  }

  const CatalogueEntry& model_;
  const HubOptions& options_;
};

}  // namespace

HubOptions HubOptions::from_environment() {
  std::optional<std::string> cache = environment("HF_HUB_CACHE");
  if (!cache) {
    const std::optional<std::string> home = environment("HF_HOME");
    cache = (home ? *home : xdg_folder("XDG_CACHE_HOME", ".cache") + "/huggingface") + "/hub";
  }
  std::string endpoint = environment("HF_ENDPOINT").value_or("https://huggingface.co");
  if (endpoint.ends_with('/')) endpoint.pop_back();
  const std::string offline = lower_case(environment("HF_HUB_OFFLINE").value_or(""));
  return {.endpoint = endpoint,
          .token = environment("HF_TOKEN").value_or(""),
          .cache_folder = absolute_path(*cache),
          .ca_file = trusted_authorities_file(),
          .offline = offline == "1" || offline == "true" || offline == "yes" || offline == "on"};
}

std::string HubOptions::file_url(const CatalogueEntry& model, const std::string& name) const {
  return cat(endpoint, "/", model.origin, "/resolve/", model.revision, "/", name);
}

std::string HubOptions::repository_folder(const CatalogueEntry& model) const {
  return cat(cache_folder, "/models--", join(split(model.origin, '/'), "--"));
}

void HubOptions::fail_download(const CatalogueEntry& model, std::string_view cause) const {
  fail(ErrorCode::kUnavailable, "the model '", model.id,
       "' has no intact copy on this machine and cannot be downloaded from ", endpoint, " (", cause,
       "). Try again when that is put right, or run `hf download ", model.origin, " --revision ",
       model.revision, "` elsewhere and copy its folder to ", repository_folder(model),
       ". If you change an HF_ variable, run `ainode stop`, since a node reads those once");
}

std::string fetch_from_hub(const CatalogueEntry& model, const HubOptions& options,
                           const OnBytes& on_bytes) {
  const CachedRepository repository(model, options);
  if (const std::optional<std::string> snapshot = repository.find_snapshot(holds)) return *snapshot;
  try {
    if (options.offline) fail(ErrorCode::kUnavailable, "HF_HUB_OFFLINE is set");
    int64_t earlier_bytes = 0;
    for (const ModelFile& file : model.files) {
      repository.add(file, [&](int64_t bytes) { on_bytes(earlier_bytes + bytes); });
      earlier_bytes += file.size_bytes;
    }
    return repository.pinned_snapshot();
  } catch (const std::exception& error) {
    if (as_error(error).code() == ErrorCode::kCancelled) throw;
    options.fail_download(model, error.what());
  }
}

std::optional<std::string> glance_at_cache(const CatalogueEntry& model, const HubOptions& options) {
  if (!model.is_pinned()) return std::nullopt;
  return CachedRepository(model, options).find_snapshot(has_size);
}

}  // namespace ainode
