#include "tests/support/random_model.h"

#include <bit>
#include <cmath>

#include "ainode/common/base/error.h"
#include "ainode/common/base/packed.h"
#include "ainode/worker/models/families.h"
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

json small_config(const std::string& name) {
  const ModelFamily* family = find_family(name);
  for (const ModelFamily& each : model_families()) {
    std::string letters(each.name);
    std::erase(letters, '-');
    if (family == nullptr && letters.find(name) != std::string::npos) family = &each;
  }
  AINODE_ASSERT(family != nullptr);
  json config = json::parse(family->small_config);
  config["architectures"] = {family->architecture};
  return config;
}

std::vector<std::string> family_names() {
  std::vector<std::string> names;
  for (const ModelFamily& family : model_families()) names.emplace_back(family.name);
  return names;
}

std::string random_safetensors(const std::vector<TensorShape>& tensors, const Saving& saving) {
  json header = json::object();
  std::string data;
  for (const TensorShape& tensor : tensors) {
    const size_t offset = data.size();
    data += encode(random_values(tensor, saving.seed), saving.type);
    header[tensor.name] = {{"dtype", saving.type},
                           {"shape", tensor.dimensions},
                           {"data_offsets", {offset, data.size()}}};
  }
  const std::string text = header.dump();
  return formatted("{}{}{}", pack(std::vector{text.size()}), text, data);
}

LocalModel write_random_model(const json& config, const TempFolder& folder, const Saving& saving) {
  const std::shared_ptr<const ModelSpec> spec = parse_model_spec(config.dump(), "the config");
  std::vector<TensorShape> tensors = spec->tensors();
  for (TensorShape& tensor : tensors) tensor.name = tensor.saved_names().front();
  json index;
  for (int shard = 0; shard < saving.shards; ++shard) {
    const std::string name =
        saving.shards == 1 ? std::string(kWeightsFile) : formatted("model-{}.safetensors", shard);
    std::vector<TensorShape> own;
    for (size_t i = shard; i < tensors.size(); i += saving.shards) {
      own.push_back(tensors[i]);
      index["weight_map"][tensors[i].name] = name;
    }
    folder.write(name, random_safetensors(own, saving));
  }
  if (saving.shards > 1) folder.write("model.safetensors.index.json", index.dump());
  folder.write(kConfigFile, config.dump());
  return {spec->family, folder / "", spec};
}

}  // namespace ainode::test
