#include "ainode/node/registry/built_in.h"

#include <algorithm>

#include "ainode/common/base/error.h"
#include "ainode/common/model_info/classical.h"
#include "ainode/forecasting/intermittent/demand_rate.h"
#include "ainode/worker/models/families.h"

namespace ainode {
namespace {

using Kind = CatalogueEntry::Kind;

constexpr const char* kLicence = "apache-2.0";

CatalogueEntry entry_of(const ModelFamily& family, const PublishedModel& model) {
  CatalogueEntry entry{.id = std::string(model.id),
                       .kind = Kind::kHub,
                       .origin = std::string(model.repository),
                       .revision = std::string(model.revision),
                       .licence = std::string(model.licence),
                       .traits = {std::string(family.name), family.output, model.context_limit,
                                  family.takes_covariates, model.weights.size_bytes}};
  for (const auto& [name, file] :
       {std::pair(kConfigFile, model.config), std::pair(kWeightsFile, model.weights)}) {
    if (!file.sha256.empty())
      entry.files.push_back({std::string(name), file.size_bytes, std::string(file.sha256)});
  }
  return entry;
}

std::vector<CatalogueEntry> make_models() {
  std::vector<CatalogueEntry> models;
  for (const ModelFamily& family : model_families()) {
    for (const PublishedModel& model : family.published) models.push_back(entry_of(family, model));
  }
  // Raise a revision when its forecasts change.
  const int64_t lead_context =
      std::ranges::find(models, kAutoLead, &CatalogueEntry::id)->traits.context_limit;
  models.push_back(
      {std::string(kAuto),
       Kind::kAuto,
       "",
       "1",
       kLicence,
       {std::string(kAuto), Output::kQuantiles, lead_context, /*takes_covariates=*/true}});
  for (const ClassicalSpec::Method& method : ClassicalSpec::kMethods) {
    models.push_back({std::string(method.name), Kind::kClassical, "", "2", kLicence,
                      ModelTraits::of(ClassicalSpec(method.name))});
  }
  for (const intermittent::Method& method : intermittent::kMethods) {
    const std::string name(method.name);
    models.push_back({name,
                      Kind::kBaseline,
                      "",
                      "1",
                      kLicence,
                      {name, Output::kCounts, intermittent::kContext}});
  }
  for (const std::string_view name : {kNaive, kSeasonalNaive}) {
    models.push_back({std::string(name),
                      Kind::kBaseline,
                      "",
                      "1",
                      kLicence,
                      {std::string(name), Output::kNormal, kBaselineContext}});
  }
  return models;
}

}  // namespace

const std::vector<CatalogueEntry>& built_in_models() {
  static const std::vector<CatalogueEntry> models = make_models();
  return models;
}

const CatalogueEntry* find_built_in(std::string_view id) {
  const auto found = std::ranges::find(built_in_models(), id, &CatalogueEntry::id);
  return found == built_in_models().end() ? nullptr : &*found;
}

const CatalogueEntry& built_in_model(std::string_view id) {
  const CatalogueEntry* model = find_built_in(id);
  AINODE_ASSERT(model != nullptr);
  return *model;
}

bool is_checked(const CatalogueEntry& entry) {
  const ModelFamily* family = find_family(entry.traits.family);
  if (family != nullptr && !family->is_checked) return false;
  return std::ranges::none_of(built_in_models(), [&](const CatalogueEntry& published) {
    return !published.is_pinned() && published.origin == entry.origin;
  });
}

std::vector<CatalogueEntry> pooled_models(const CatalogueEntry& entry) {
  std::vector<CatalogueEntry> models = {entry};
  if (entry.kind == Kind::kAuto) {
    models.clear();
    for (const std::string_view id : kAutoMembers) models.push_back(built_in_model(id));
  }
  std::erase_if(models, [](const CatalogueEntry& model) { return model.kind == Kind::kBaseline; });
  return models;
}

bool uses_model(std::string_view user, std::string_view id) {
  return user == id || (user == kAuto && std::ranges::count(kAutoMembers, id) > 0);
}

}  // namespace ainode
