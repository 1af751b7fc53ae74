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

bool is_weights_file(std::string_view name) {
  return name == kWeightsFile || name == kIndexFile || name == kAdapterWeightsFile;
}

// The weights in the folder's subfolders, as paths within it. Links to folders are not followed.
std::vector<std::string> weights_below(const std::string& folder) {
  namespace fs = std::filesystem;
  // AutoGluon keeps them in models/Chronos2/W0/fine-tuned-ckpt.
  constexpr int kDeepest = 4;
  constexpr int kMostEntries = 20'000;
  std::vector<std::string> paths;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                         error);
  for (int seen = 0; !error && entry != fs::end(entry) && seen < kMostEntries; ++seen) {
    if (entry.depth() == kDeepest) entry.disable_recursion_pending();
    if (entry.depth() > 0 && is_weights_file(entry->path().filename().string()))
      paths.push_back(entry->path().lexically_relative(folder));
    entry.increment(error);
  }
  return paths;
}

void refuse_weights_in_subfolders(const std::string& source,
                                  const std::vector<std::string>& names) {
  constexpr size_t kMostShown = 4;
  std::vector<std::string> folders;
  for (const std::string_view name : names) {
    const size_t slash = name.rfind('/');
    if (slash != std::string_view::npos && is_weights_file(name.substr(slash + 1)))
      folders.push_back(shorten(name.substr(0, slash), 200));
  }
  if (folders.empty()) return;
  // The final checkpoint of Chronos and AutoGluon comes before those saved along the way.
  std::ranges::sort(folders, {}, [](const std::string& name) {
    return std::pair(!name.ends_with("tuned-ckpt"), std::string_view(name));
  });
  if (folders.size() > kMostShown) {
    folders.resize(kMostShown);
    folders.emplace_back("...");
  }
  fail_invalid("{} has no checkpoint at its top, but has one in {}; {} that folder", source,
               join(folders),
               source.starts_with("hf://") ? "use `hf download`, and then give" : "give");
}

[[noreturn]] void refuse_without_weights(const std::string& source,
                                         const std::vector<std::string>& names) {
  if (has_adapter(names)) {
    fail_invalid(
        "{} holds an adapter, but a whole model is needed; to build on that adapter, add it "
        "first and give its id as --base",
        source);
  }
  if (std::ranges::count(names, kAdapterWeightsFile) > 0)
    fail_invalid("{} has no {}, which says how to merge the adapter; copy the whole folder again",
                 source, kAdapterConfigFile);
  if (std::ranges::count(names, kAdapterConfigFile) > 0) {
    if (std::ranges::count(names, "adapter_model.bin") == 0)
      fail_invalid("{} has no {}; copy the whole folder again", source, kAdapterWeightsFile);
    fail_invalid(
        "{} has no {}; save the adapter again with save_pretrained(FOLDER, "
        "safe_serialization=True), since a pickle such as adapter_model.bin can run any code as it "
        "loads",
        source, kAdapterWeightsFile);
  }
  refuse_weights_in_subfolders(source, names);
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

bool has_adapter(const std::vector<std::string>& names) {
  return std::ranges::count(names, kAdapterConfigFile) > 0 &&
         std::ranges::count(names, kAdapterWeightsFile) > 0;
}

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

std::vector<std::string> files_in(const std::string& folder) {
  std::error_code error;
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (file_size(entry.path().string())) names.push_back(entry.path().filename());
    const bool is_needed = entry.path().filename() == kConfigFile ||
                           entry.path().filename() == kAdapterConfigFile ||
                           entry.path().extension() == ".safetensors";
    if (std::error_code absent; is_needed && !entry.exists(absent)) {
      fail_invalid(
          "{} is a link to a file that is missing; copy the folder again with `cp -rL`, which "
          "follows links",
          entry.path().string());
    }
  }
  if (error) fail_invalid("cannot read the folder {}: {}", folder, error.message());
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> model_files_in(const std::string& folder) {
  std::vector<std::string> names = files_in(folder);
  if (std::ranges::none_of(names, is_weights_file))
    std::ranges::move(weights_below(folder), std::back_inserter(names));
  return model_files(folder, names,
                     [&](const std::string& name) { return read_small_file(folder, name); });
}

Checkpoint::Checkpoint(const std::string& folder, const std::vector<TensorShape>& needed) {
  const bool is_whole = file_size(formatted("{}/{}", folder, kWeightsFile)).has_value();
  const auto open = [&](std::string_view name) -> const SafetensorsFile& {
    const std::string path = formatted("{}/{}", folder, name);
    return files_.try_emplace(path, path).first->second;
  };
  WeightMap map;
  if (!is_whole) map = parse_index(read_small_file(folder, kIndexFile), folder);
  for (const auto& [name, shard] : map) unused_.insert(name);
  std::set<std::string> kinds;
  std::set<std::string> used;
  for (const TensorShape& tensor : needed) {
    TensorShape saved{tensor.saved_names().front(), tensor.dimensions};
    for (const std::string& name : tensor.saved_names()) {
      kinds.insert(without_digits(name));
      if (is_whole ? open(kWeightsFile).has(name) : map.contains(name)) saved.name = name;
    }
    if (!is_whole && !map.contains(saved.name)) {
      fail_invalid("{}/{} lacks the tensor '{}', which {} calls for", folder, kIndexFile,
                   saved.name, kConfigFile);
    }
    const SafetensorsFile& file = open(is_whole ? kWeightsFile : map[saved.name]);
    tensors_[tensor.name] = {&file, file.find(saved)};
    used.insert(saved.name);
  }
  for (const auto& [path, file] : files_) {
    for (const std::string& name : file.names()) unused_.insert(name);
  }
  for (const std::string& name : used) unused_.erase(name);
  // Other unused tensors are harmless, but without some of its layers it would be another model.
  for (const std::string& name : unused_) {
    if (!kinds.contains(without_digits(name))) continue;
    fail_invalid("{} has the tensor '{}', of a layer that {} does not count", folder, name,
                 kConfigFile);
  }
}

void Checkpoint::read(const std::string& name, float* out) const {
  read(name, 0, {out, static_cast<size_t>(shape(name).size_bytes() / kFloatBytes)});
}

void Checkpoint::read(const std::string& name, int64_t first, std::span<float> out) const {
  const Tensor& tensor = tensors_.at(name);
  tensor.file->read(tensor.entry, first, out);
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
          tensor.entry.shape.name);
    }
  }
}

}  // namespace ainode
