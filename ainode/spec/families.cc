#include "ainode/spec/families.h"

#include <algorithm>
#include <array>

#include "ainode/base/error.h"
#include "ainode/base/file.h"
#include "ainode/spec/chronos.h"
#include "ainode/spec/config_json.h"
#include "ainode/spec/safetensors.h"
#include "ainode/spec/timesfm.h"

namespace ainode {
namespace {

struct Family {
  // As under "architectures" in config.json.
  std::string_view architecture;
  std::shared_ptr<const ModelSpec> (*parse)(const ConfigJson&);
};

template <typename Spec>
std::shared_ptr<const ModelSpec> parse_as(const ConfigJson& config) {
  return std::make_shared<Spec>(config);
}

constexpr std::array kFamilies = {
    Family{"Chronos2Model", parse_as<Chronos2Spec>},
    Family{"ChronosBoltModelForForecasting", parse_as<ChronosBoltSpec>},
    Family{"TimesFmModelForPrediction", parse_as<TimesFmSpec>},
};

}  // namespace

std::shared_ptr<const ModelSpec> parse_model_spec(std::string_view config, std::string source) {
  const ConfigJson json = ConfigJson::parse(config, std::move(source));
  const std::vector<std::string> architectures = json.texts("architectures");
  std::vector<std::string_view> known;
  for (const Family& family : kFamilies) {
    if (std::ranges::count(architectures, family.architecture) > 0) return family.parse(json);
    known.push_back(family.architecture);
  }
  json.reject("architectures", cat("one of ", join(known)));
}

std::shared_ptr<const ModelSpec> read_model_spec(const std::string& folder) {
  const std::string config_path = cat(folder, "/", kConfigFile);
  auto spec = parse_model_spec(read_file(config_path), config_path);
  const SafetensorsFile checked(cat(folder, "/", kWeightsFile), spec->tensors());
  return spec;
}

}  // namespace ainode
