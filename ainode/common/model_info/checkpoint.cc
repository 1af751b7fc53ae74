#include "ainode/common/model_info/checkpoint.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"

namespace ainode {
namespace {

constexpr std::string_view kIndexFile = "model.safetensors.index.json";
constexpr size_t kMostShards = 256;

// The file of each tensor.
using WeightMap = std::map<std::string, std::string>;

WeightMap parse_index(std::string_view text, const std::string& source) {
  const ConfigJson index =
      ConfigJson::parse(text, formatted("{}/{}", source, kIndexFile)).object("weight_map");
  WeightMap map;
  for (const std::string& tensor : index.keys()) {
    const std::string& file = map[tensor] = index.text(tensor);
    if (!is_plain_name(file) || !file.ends_with(".safetensors")) {
      index.reject(tensor, "the name of a .safetensors file beside the index");
    }
  }
  return map;
}

[[noreturn]] void refuse_without_weights(const std::string& source,
                                         const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (name == "adapter_config.json") {
      fail_invalid(
          "{} holds an adapter, not a model; merge it into its base model (merge_and_unload), and "
          "save that with save_pretrained",
          source);
    }
  }
  for (const std::string& name : names) {
    for (const char* ending : {".bin", ".pt", ".pth", ".ckpt", ".pkl", ".pickle"}) {
      if (!name.ends_with(ending)) continue;
      fail_invalid(
          "{} has no {}, and {} is a pickle, which can run any code as it loads; where you trust "
          "it, save the model again with save_pretrained(FOLDER, safe_serialization=True)",
          source, kWeightsFile, name);
    }
  }
  fail_invalid(
      "{} has neither {} nor {}; give the folder that save_pretrained wrote, or in a Hugging Face "
      "cache one under snapshots/",
      source, kWeightsFile, kIndexFile);
}

std::string without_digits(std::string name) {
  std::erase_if(name, [](char c) { return c >= '0' && c <= '9'; });
  return name;
}

std::string read_small_file(const std::string& folder, std::string_view name) {
  const std::string path = formatted("{}/{}", folder, name);
  // Opening a pipe would hang.
  if (!file_size(path)) fail_invalid("{} is not a file", path);
  return read_file(path, kMostConfigBytes);
}

}  // namespace

std::vector<std::string> model_files(const std::string& source,
                                     const std::vector<std::string>& names,
                                     const std::function<std::string(const std::string&)>& read) {
  const auto has = [&](std::string_view name) { return std::ranges::count(names, name) > 0; };
  if (!has(kWeightsFile) && !has(kIndexFile)) refuse_without_weights(source, names);
  if (!has(kConfigFile))
    fail_invalid("{} has no {}, which says what the model is", source, kConfigFile);
  if (has(kWeightsFile)) return {std::string(kConfigFile), std::string(kWeightsFile)};

  std::vector<std::string> files = {std::string(kConfigFile), std::string(kIndexFile)};
  std::set<std::string> shards;
  for (const auto& [tensor, shard] : parse_index(read(files.back()), source)) {
    if (!has(shard)) fail_invalid("{} lacks {}, which {} names", source, shard, kIndexFile);
    shards.insert(shard);
  }
  if (shards.size() > kMostShards) fail_invalid("{} has over {} shards", source, kMostShards);
  files.insert(files.end(), shards.begin(), shards.end());
  return files;
}

std::vector<std::string> model_files_in(const std::string& folder) {
  std::error_code error;
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (file_size(entry.path().string())) names.push_back(entry.path().filename());
    const bool is_needed =
        entry.path().filename() == kConfigFile || entry.path().extension() == ".safetensors";
    if (std::error_code absent; is_needed && !entry.exists(absent)) {
      fail_invalid(
          "{} is a link to a file that is missing; copy the folder again with `cp -rL`, which "
          "follows links",
          entry.path().string());
    }
  }
  if (error) fail_invalid("cannot read the folder {}: {}", folder, error.message());
  std::ranges::sort(names);
  return model_files(folder, names,
                     [&](const std::string& name) { return read_small_file(folder, name); });
}

Checkpoint::Checkpoint(const std::string& folder, const std::vector<TensorShape>& needed) {
  const bool is_whole = file_size(formatted("{}/{}", folder, kWeightsFile)).has_value();
  WeightMap map;
  if (!is_whole) map = parse_index(read_small_file(folder, kIndexFile), folder);
  std::set<std::string> kinds;
  for (const TensorShape& tensor : needed) {
    kinds.insert(without_digits(tensor.name));
    if (!is_whole && !map.contains(tensor.name)) {
      fail_invalid("{}/{} lacks the tensor '{}', which {} calls for", folder, kIndexFile,
                   tensor.name, kConfigFile);
    }
    const std::string path = formatted("{}/{}", folder, is_whole ? kWeightsFile : map[tensor.name]);
    const SafetensorsFile& file = files_.try_emplace(path, path).first->second;
    tensors_[tensor.name] = {&file, file.find(tensor)};
  }
  // Other unused tensors are harmless, but without some of its layers it would be another model.
  const auto refuse_further_layer = [&](const std::string& name) {
    if (tensors_.contains(name) || !kinds.contains(without_digits(name))) return;
    fail_invalid("{} has the tensor '{}', of a layer that {} does not count", folder, name,
                 kConfigFile);
  };
  for (const auto& [name, shard] : map) refuse_further_layer(name);
  for (const auto& [path, file] : files_) std::ranges::for_each(file.names(), refuse_further_layer);
}

void Checkpoint::read(const std::string& name, float* out) const {
  const Tensor& tensor = tensors_.at(name);
  tensor.file->read(tensor.entry, 0,
                    {out, static_cast<size_t>(tensor.entry.shape.size_bytes() / kFloatBytes)});
}

void Checkpoint::require_finite() const {
  // In pieces, since the node's memory is small beside a tensor.
  constexpr int64_t kPiece = 256 * kKiB;
  std::vector<float> values;
  for (const auto& [name, tensor] : tensors_) {
    const int64_t count = tensor.entry.shape.size_bytes() / kFloatBytes;
    for (int64_t first = 0; first < count; first += kPiece) {
      values.resize(std::min(kPiece, count - first));
      tensor.file->read(tensor.entry, first, values);
      if (std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) continue;
      fail_invalid(
          "the tensor '{}' holds NaN or an infinity; its training or its conversion went wrong",
          name);
    }
  }
}

}  // namespace ainode
