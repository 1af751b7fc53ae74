#include "ainode/node/registry/base_model.h"

#include <algorithm>
#include <filesystem>

#include "ainode/common/base/error.h"
#include "ainode/common/base/model_name.h"
#include "ainode/common/base/table.h"
#include "ainode/common/model_info/checkpoint.h"
#include "ainode/node/registry/hub_lookup.h"
#include "ainode/node/registry/sha256.h"
#include "ainode/node/registry/source_folder.h"

namespace ainode {
namespace {

std::vector<std::string_view> parts_of_path(std::string_view path) {
  std::vector<std::string_view> parts;
  // The trainer's machine may have run Windows.
  for (const std::string_view part : split(path, '/'))
    std::ranges::copy(split(part, '\\'), std::back_inserter(parts));
  std::erase(parts, "");
  return parts;
}

// hf://owner/name@commit, if the path ends in models--owner--name/snapshots/commit.
std::optional<std::string> source_of_snapshot(std::string_view path) {
  const std::vector<std::string_view> parts = parts_of_path(path);
  if (parts.size() < 3 || parts.end()[-2] != "snapshots" || !is_digest(parts.back(), 40))
    return std::nullopt;
  std::string_view repository = parts.end()[-3];
  if (!take_prefix(repository, {"models--"})) return std::nullopt;
  const size_t dashes = repository.find("--");
  if (dashes == std::string_view::npos) return std::nullopt;
  return formatted("{}{}/{}@{}", kHubScheme, repository.substr(0, dashes),
                   repository.substr(dashes + 2), parts.back());
}

// A name alone does not prove that the weights are the same, so a built-in model whose repository
// has the name is only suggested. AutoGluon's autogluon/chronos-2 is such a name.
std::string remedy_for_base(std::string_view name) {
  const std::vector<std::string_view> parts = parts_of_path(name);
  for (const CatalogueEntry& model : built_in_models()) {
    if (parts.empty() || !model.origin.ends_with(formatted("/{}", parts.back())) ||
        model.origin == name)
      continue;
    return formatted("if it is a copy of {}, add the adapter with `--base {}`", model.origin,
                     model.id);
  }
  return "name it with --base, which takes a model's id, a folder or hf://owner/name";
}

class BaseFinder {
 public:
  BaseFinder(const Sources& sources, const Sources::Addition& addition,
             const Sources::OnProgress& on_progress)
      : sources_(sources), addition_(addition), on_progress_(on_progress) {}

  CheckpointFolder given_by_user() const {
    const std::string& base = addition_.base;
    if (base.starts_with(kHubScheme)) return on_hub(base);
    const std::string_view id = model_id(base);
    const bool is_id = sources_.catalogue.has_added(id) || find_built_in(id) != nullptr;
    // For a mistyped id, the catalogue's error gives the nearest.
    if (is_id || (is_plain_name(id) && !is_folder(base)))
      return in_catalogue(sources_.catalogue.find(base));
    return in_folder(base);
  }

  CheckpointFolder named_by(const LoraConfig& config) const {
    const std::string& name = config.base_name();
    if (name.empty())
      fail_invalid("the adapter does not say what its base model is; {}", remedy_for_base(name));
    const std::string shown = printable(shorten(name, 200));
    if (is_folder(name)) return in_folder(name);
    std::optional<std::string> source = source_of_snapshot(name);
    if (is_repository_name(name)) {
      source = formatted("{}{}@{}", kHubScheme, name,
                         config.base_revision().empty() ? "main" : config.base_revision());
    }
    if (!source) {
      fail_invalid("the adapter's base model, '{}', is neither on the hub nor a folder {}; {}",
                   shown,
                   addition_.allowed_folders ? "within the node's add_from" : "on this machine",
                   remedy_for_base(name));
    }
    try {
      return on_hub(*source);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      fail(error.code(), "cannot get the adapter's base model, '{}'; {}. The cause: {}", shown,
           remedy_for_base(name), error.what());
    }
  }

 private:
  // Outside the allowed folders, it does not tell what exists.
  bool is_folder(const std::string& path) const {
    std::error_code absent;
    return is_allowed(path, addition_.allowed_folders) &&
           std::filesystem::is_directory(path, absent);
  }

  CheckpointFolder in_folder(const std::string& folder) const {
    require_source_folder(folder, addition_.allowed_folders);
    return {folder, read_licence(folder), /*is_users=*/true};
  }

  CheckpointFolder in_catalogue(const CatalogueEntry& model) const {
    if (model.kind != CatalogueEntry::Kind::kHub && model.kind != CatalogueEntry::Kind::kStored)
      fail_invalid("the model '{}' has no weights to adapt; give a pretrained one as --base",
                   model.id);
    return {sources_.bring(model, on_progress_).folder, model.licence};
  }

  // The first built-in model that passes the test, unless an added one has taken its id.
  std::optional<CatalogueEntry> built_in_where(
      const std::function<bool(const CatalogueEntry&)>& test) const {
    for (const CatalogueEntry& model : built_in_models()) {
      if (model.kind != CatalogueEntry::Kind::kHub || !test(model)) continue;
      CatalogueEntry found = sources_.catalogue.find(model.id);
      if (found.origin == model.origin) return found;
    }
    return std::nullopt;
  }

  // A built-in model needs no look-up, and may be on this machine already.
  CheckpointFolder on_hub(const std::string& source) const {
    CatalogueEntry wanted = parse_hub_source("", source);
    wanted.id = wanted.origin;
    const auto is_named = [&](const CatalogueEntry& model) {
      return model.origin == wanted.origin &&
             (wanted.revision == "main" || wanted.revision == model.revision);
    };
    if (const auto model = built_in_where(is_named)) return in_catalogue(*model);

    const CatalogueEntry pinned = sources_.pin(wanted, on_progress_);
    const auto has_same_files = [&](const CatalogueEntry& model) {
      return digest_of(model.files) == digest_of(pinned.files);
    };
    if (const auto model = built_in_where(has_same_files)) return in_catalogue(*model);
    return {sources_.download(pinned, on_progress_), pinned.licence};
  }

  const Sources& sources_;
  const Sources::Addition& addition_;
  const Sources::OnProgress& on_progress_;
};

}  // namespace

CheckpointFolder find_base_model(const Sources& sources, const Sources::Addition& addition,
                                 const LoraConfig& config, const Sources::OnProgress& on_progress) {
  const BaseFinder finder(sources, addition, on_progress);
  return addition.base.empty() ? finder.named_by(config) : finder.given_by_user();
}

}  // namespace ainode
