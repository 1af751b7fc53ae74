#include "tests/support/random_model.h"

#include <bit>
#include <cmath>

#include "ainode/common/base/packed.h"
#include "ainode/common/model_info/families.h"
#include "ainode/worker/models/noise.h"

namespace ainode::test {
namespace {

using nlohmann::json;

std::vector<float> random_values(const TensorShape& tensor, uint64_t seed) {
  for (const char letter : tensor.name) seed = seed * 31 + letter;
  // Small enough that a long horizon does not magnify rounding.
  const bool is_scale = tensor.dimensions.size() == 1 && !tensor.name.ends_with("bias");
  const float spread = 0.5F / std::sqrt(static_cast<float>(tensor.dimensions.back()));
  std::vector<float> values(tensor.size_bytes() / 4);
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = (is_scale ? 0.5F : 0) + spread * normal_noise(seed, i);
  return values;
}

std::string encode(const std::vector<float>& values, const std::string& type) {
  if (type == "F32") return pack(values);
  std::vector<uint16_t> halves;
  halves.reserve(values.size());
  for (const float value : values) {
    halves.push_back(type == "F16" ? std::bit_cast<uint16_t>(static_cast<_Float16>(value))
                                   : std::bit_cast<uint32_t>(value) >> 16);
  }
  return pack(halves);
}

}  // namespace

json small_config(const std::string& family) {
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
    "quantile_horizon_length": 128, "context_length": 4096, "quantiles": [0.1, 0.5, 0.9],
    "hidden_act": "silu", "input_token_len": 16, "output_token_lens": [64], "flow_loss_depth": 2,
    "num_sampling_steps": 12
  })");
  const std::map<std::string, std::string> architectures = {
      {"chronos2", "Chronos2Model"},
      {"bolt", "ChronosBoltModelForForecasting"},
      {"timesfm", "TimesFmModelForPrediction"},
      {"timer", "TimerForPrediction"},
      {"sundial", "SundialForPrediction"}};
  config["architectures"] = {architectures.at(family)};
  return config;
}

LocalModel write_random_model(const json& config, const TempFolder& folder, const Saving& saving) {
  const std::shared_ptr<const ModelSpec> spec = parse_model_spec(config.dump(), "the config");
  const std::vector<TensorShape> tensors = spec->tensors();
  json index;
  for (int shard = 0; shard < saving.shards; ++shard) {
    const std::string name =
        saving.shards == 1 ? std::string(kWeightsFile) : formatted("model-{}.safetensors", shard);
    json header;
    std::string data;
    for (size_t i = shard; i < tensors.size(); i += saving.shards) {
      const size_t offset = data.size();
      data += encode(random_values(tensors[i], saving.seed), saving.type);
      header[tensors[i].name] = {{"dtype", saving.type},
                                 {"shape", tensors[i].dimensions},
                                 {"data_offsets", {offset, data.size()}}};
      index["weight_map"][tensors[i].name] = name;
    }
    const std::string text = header.dump();
    folder.write(name, formatted("{}{}{}", pack(std::vector{text.size()}), text, data));
  }
  if (saving.shards > 1) folder.write("model.safetensors.index.json", index.dump());
  folder.write(kConfigFile, config.dump());
  return {spec->family, folder / "", spec};
}

}  // namespace ainode::test
