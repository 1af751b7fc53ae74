#include "tests/device/random_model.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "ainode/base/packed.h"
#include "ainode/spec/families.h"

namespace ainode::test {
namespace {

using nlohmann::json;

json config_of(const std::string& family) {
  json config = json::parse(R"({
    "d_model": 128, "d_ff": 512, "d_kv": 32, "num_heads": 4, "num_layers": 3, "num_decoder_layers": 2,
    "layer_norm_epsilon": 1e-6, "feed_forward_proj": "relu", "rope_theta": 10000,
    "relative_attention_num_buckets": 32, "relative_attention_max_distance": 128,
    "chronos_config": {
      "quantiles": [0.1, 0.3, 0.5, 0.7, 0.9], "context_length": 2048, "use_reg_token": true,
      "input_patch_size": 16, "input_patch_stride": 16, "output_patch_size": 16,
      "max_output_patches": 4, "prediction_length": 64, "use_arcsinh": true
    },
    "hidden_size": 160, "intermediate_size": 160, "head_dim": 80, "num_attention_heads": 2,
    "num_hidden_layers": 3, "rms_norm_eps": 1e-6, "patch_length": 16, "horizon_length": 64,
    "quantile_horizon_length": 128, "context_length": 4096, "quantiles": [0.1, 0.5, 0.9]
  })");
  const std::map<std::string, std::string> architectures = {
      {"chronos2", "Chronos2Model"},
      {"bolt", "ChronosBoltModelForForecasting"},
      {"timesfm", "TimesFmModelForPrediction"}};
  config["architectures"] = {architectures.at(family)};
  return config;
}

}  // namespace

LocalModel write_random_model(const std::string& family, const TempFolder& folder) {
  const std::string config = config_of(family).dump();
  const std::shared_ptr<const ModelSpec> spec = parse_model_spec(config, family);
  std::mt19937 random(7);
  std::normal_distribution<float> normal;
  std::vector<float> values;
  json header;
  for (const TensorShape& tensor : spec->tensors()) {
    const int64_t offset = std::ssize(values) * 4;
    header[tensor.name] = {{"dtype", "F32"},
                           {"shape", tensor.dimensions},
                           {"data_offsets", {offset, offset + tensor.size_bytes()}}};
    // Small enough that a long horizon does not magnify rounding.
    const bool is_scale = tensor.dimensions.size() == 1 && !tensor.name.ends_with("bias");
    const float spread = 0.5F / std::sqrt(static_cast<float>(tensor.dimensions.back()));
    for (int64_t i = 0; i < tensor.size_bytes() / 4; ++i) {
      values.push_back((is_scale ? 0.5F : 0) + spread * normal(random));
    }
  }
  const std::string text = header.dump();
  folder.write(kConfigFile, config);
  folder.write(kWeightsFile, pack(std::vector{text.size()}) + text + pack(values));
  return {family, folder / "", spec};
}

}  // namespace ainode::test
