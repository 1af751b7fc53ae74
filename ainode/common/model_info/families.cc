#include "ainode/common/model_info/families.h"

#include <algorithm>
#include <array>

#include "ainode/common/base/error.h"
#include "ainode/common/model_info/checkpoint.h"
#include "ainode/common/model_info/chronos.h"
#include "ainode/common/model_info/timer.h"
#include "ainode/common/model_info/timesfm.h"

namespace ainode {
namespace {

struct Family {
  // As under "architectures" in config.json.
  std::string_view architecture;
  std::shared_ptr<const ModelSpec> (*parse)(const ConfigJson&);
  // Where the family is published with its code, on the hub or by IoTDB: how the names of that
  // code's classes begin.
  std::string_view own_classes;
};

template <typename Spec>
std::shared_ptr<const ModelSpec> parse_as(const ConfigJson& config) {
  return std::make_shared<Spec>(config);
}

constexpr std::array kFamilies = {
    Family{"Chronos2Model", parse_as<Chronos2Spec>, "Chronos2"},
    Family{"ChronosBoltModelForForecasting", parse_as<ChronosBoltSpec>},
    Family{"TimesFmModelForPrediction", parse_as<TimesFmSpec>},
    Family{"TimerForPrediction", parse_as<TimerSpec>, "Timer"},
    Family{"SundialForPrediction", parse_as<SundialSpec>, "Sundial"},
};

constexpr std::array kRoles = {"Config", "CoreConfig", "ForPrediction", "Model", "Pipeline"};

// Our code would silently stand in for any other that a config names.
void refuse_remote_code(const ConfigJson& config, const Family* family, const std::string& source) {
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
      return name.ends_with(formatted(".{}{}", family->own_classes, role));
    };
    if (family != nullptr && !family->own_classes.empty() && std::ranges::any_of(kRoles, is_own)) {
      continue;
    }
    fail_invalid(
        "{} asks for the Python class '{}', but ainode runs no code that comes with a model; it "
        "takes the weights of the families that `ainode model list` shows",
        source, shorten(name, 80));
  }
}

}  // namespace

std::shared_ptr<const ModelSpec> parse_model_spec(std::string_view config,
                                                  const std::string& source) {
  const ConfigJson json = ConfigJson::parse(config, source);
  std::vector<std::string> architectures;
  if (json.has("architectures")) architectures = json.texts("architectures");
  const Family* found = nullptr;
  std::vector<std::string_view> known;
  for (const Family& family : kFamilies) {
    if (std::ranges::count(architectures, family.architecture) > 0) found = &family;
    known.push_back(family.architecture);
  }
  refuse_remote_code(json, found, source);
  if (found == nullptr) json.reject("architectures", formatted("one of {}", join(known)));
  return found->parse(json);
}

std::shared_ptr<const ModelSpec> read_model_spec(const std::string& folder) {
  const std::string path = formatted("{}/{}", folder, kConfigFile);
  return parse_model_spec(read_file(path, kMostConfigBytes), path);
}

std::vector<Precision> precisions_of_family(std::string_view family) {
  using enum Precision;
  if (family == Chronos2Spec::kFamily) return {kFloat32, kBfloat16, kInt8};
  if (family == ChronosBoltSpec::kFamily) return {kFloat32, kBfloat16, kInt8};
  if (family == TimesFmSpec::kFamily) return {kFloat32, kBfloat16, kInt8};
  return {kFloat32};
}

std::shared_ptr<const ModelSpec> read_checked_model_spec(const std::string& folder) {
  auto spec = read_model_spec(folder);
  const Checkpoint checked(folder, spec->tensors());
  return spec;
}

}  // namespace ainode
