#include "ainode/node/registry/model_info.h"

#include <algorithm>

#include "ainode/common/base/error.h"
#include "ainode/common/model_info/classical.h"
#include "ainode/node/registry/sha256.h"
#include "ainode/worker/models/families.h"

namespace ainode {
namespace {

using Kind = CatalogueEntry::Kind;

void describe(const Sources& sources, ModelInfo& info) {
  const CatalogueEntry& entry = info.entry;
  if (!is_checked(entry)) {
    info.note = formatted(
        "unchecked: never compared with its maker's package on the published weights; run `ainode "
        "model check {}` before you rely on it",
        entry.id);
  }
  if (entry.kind == Kind::kClassical) {
    info.spec = std::make_shared<ClassicalSpec>(entry.id);
  } else if (entry.kind == Kind::kStored) {
    const std::string folder = sources.catalogue.folder_of(entry.id);
    if (const auto path = first_mismatch(folder, entry.files, has_size))
      fail_invalid("{} is missing or has changed", *path);
    info.spec = read_model_spec(folder);
  } else if (entry.kind == Kind::kHub) {
    const std::optional<std::string> folder = sources.glance_at(entry);
    if (folder) info.spec = read_model_spec(*folder);
    if (!folder) info.state = "absent";
  } else if (entry.kind == Kind::kAuto) {
    info.note = formatted("It chooses among and averages {}.", join(kAutoMembers));
    for (const CatalogueEntry& member : pooled_models(entry)) {
      if (member.kind == Kind::kHub && !sources.glance_at(member)) info.state = "absent";
    }
  }
}

}  // namespace

std::vector<ModelInfo> describe_models(const Sources& sources) {
  std::vector<ModelInfo> models;
  for (const std::string& id : sources.catalogue.ids()) {
    ModelInfo& info = models.emplace_back(ModelInfo{.entry = {.id = id}, .state = "ready"});
    try {
      info.entry = sources.catalogue.find(id);
      const CatalogueEntry* built_in = find_built_in(id);
      info.is_built_in = built_in != nullptr && built_in->origin == info.entry.origin;
      describe(sources, info);
    } catch (const Error& error) {
      info.state = "damaged";
      info.note = error.what();
      // It was removed meanwhile.
      if (find_built_in(id) == nullptr && !sources.catalogue.has_added(id)) models.pop_back();
    }
  }
  return models;
}

}  // namespace ainode
