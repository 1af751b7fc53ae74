#include "ainode/worker/models/families.h"

#include <algorithm>
#include <array>

#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"
#include "ainode/common/model_info/checkpoint.h"
#include "ainode/worker/models/family_table.h"

namespace ainode {
namespace {

constexpr std::array kRoles = {"Config", "CoreConfig", "ForPrediction", "Model", "Pipeline"};

// Our code would silently stand in for any other that a config names.
void refuse_remote_code(const ConfigJson& config, const ModelFamily* family,
                        const std::string& source) {
  std::vector<std::string> classes;
  for (const char* key : {"pipeline_cls", "hub_mixin_cls"}) {
    if (config.has(key)) classes.push_back(config.text(key));
  }
  if (config.has("auto_map")) {
    const ConfigJson map = config.object("auto_map");
    for (const std::string& key : map.keys()) classes.push_back(map.text(key));
  }
  for (const std::string& name : classes) {
    const auto is_own = [&](std::string_view role) {
      return name.ends_with(formatted(".{}{}", family->python_class_prefix, role));
    };
    if (family != nullptr && !family->python_class_prefix.empty() &&
        std::ranges::any_of(kRoles, is_own)) {
      continue;
    }
    fail_invalid(
        "{} asks for the Python class '{}', but ainode runs no code that comes with a model; it "
        "takes the weights of the families that `ainode model list` shows",
        source, shorten(name, 80));
  }
}

}  // namespace

PublishedModel unpinned_model(std::string_view id, std::string_view repository,
                              int64_t context_limit, int64_t parameters) {
  return {.id = id,
          .repository = repository,
          .revision = "main",
          .context_limit = context_limit,
          .weights = {parameters * kFloatBytes}};
}

const std::vector<ModelFamily>& model_families() {
#define AINODE_DESCRIBE(NAME) describe_##NAME(),
  static const std::vector<ModelFamily> families = {AINODE_FOR_EACH_FAMILY(AINODE_DESCRIBE)};
#undef AINODE_DESCRIBE
  return families;
}

const ModelFamily* find_family(std::string_view name) {
  const auto found = std::ranges::find(model_families(), name, &ModelFamily::name);
  return found == model_families().end() ? nullptr : &*found;
}

std::shared_ptr<const ModelSpec> parse_model_spec(std::string_view config,
                                                  const std::string& source) {
  const ConfigJson json = ConfigJson::parse(config, source);
  std::vector<std::string> architectures;
  if (json.has("architectures")) architectures = json.texts("architectures");
  const ModelFamily* found = nullptr;
  std::vector<std::string_view> known;
  for (const ModelFamily& family : model_families()) {
    if (std::ranges::count(architectures, family.architecture) > 0) found = &family;
    if (architectures.empty() && !family.telling_key.empty() &&
        json.has(std::string(family.telling_key)))
      found = &family;
    known.push_back(family.architecture);
    if (family.ported_architecture.empty()) continue;
    if (std::ranges::count(architectures, family.ported_architecture) > 0) found = &family;
    known.push_back(family.ported_architecture);
  }
  refuse_remote_code(json, found, source);
  if (found == nullptr) json.reject("architectures", formatted("one of {}", join(known)));
  std::shared_ptr<ModelSpec> spec = found->parse(json);
  spec->family = found->name;
  // A lone quantile is the median.
  spec->output = spec->levels.size() == 1 ? Output::kPoint : found->output;
  spec->takes_covariates = found->takes_covariates;
  return spec;
}

std::shared_ptr<const ModelSpec> read_model_spec(const std::string& folder) {
  const std::string path = formatted("{}/{}", folder, kConfigFile);
  return parse_model_spec(read_file(path, kMostConfigBytes), path);
}

std::shared_ptr<const ModelSpec> read_checked_model_spec(const std::string& folder) {
  auto spec = read_model_spec(folder);
  const Checkpoint checked(folder, spec->tensors());
  return spec;
}

}  // namespace ainode
