#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "ainode/common/model_info/safetensors.h"

namespace ainode {

inline constexpr std::string_view kAdapterConfigFile = "adapter_config.json";
inline constexpr std::string_view kAdapterWeightsFile = "adapter_model.safetensors";

inline std::vector<std::string> adapter_files() {
  return {std::string(kAdapterConfigFile), std::string(kAdapterWeightsFile)};
}
// Whether the files of these names include an adapter as peft saves it.
bool has_adapter(const std::vector<std::string>& names);
// The names of a folder's files, in order. Throws an Error for a model's file that is a broken
// link.
std::vector<std::string> files_in(const std::string& folder);

// The names of the files that make up a model, of all those that a folder or repository has:
// config.json, then the weights, whole or as an index and its shards. `read` gives a small file's
// text. Throws an Error that says why there is no model, or none that can be read safely.
std::vector<std::string> model_files(const std::string& source,
                                     const std::vector<std::string>& names,
                                     const std::function<std::string(const std::string&)>& read);
std::vector<std::string> model_files_in(const std::string& folder);

// The weights in a folder, checked against the tensors that a model needs.
class Checkpoint {
 public:
  // Throws an Error that names the first tensor that is wrong.
  Checkpoint(const std::string& folder, const std::vector<TensorShape>& needed);

  // `name` is that of a tensor in `needed`.
  const TensorShape& shape(const std::string& name) const { return tensors_.at(name).entry.shape; }
  void read(const std::string& name, float* out) const;
  // The tensor's values from `first` on.
  void read(const std::string& name, int64_t first, std::span<float> out) const;
  // The names in the files that are not those of a needed tensor.
  const std::set<std::string>& unused() const { return unused_; }
  // Reads every tensor, and throws an Error for one that holds NaN or an infinity.
  void require_finite() const;

 private:
  struct Tensor {
    const SafetensorsFile* file = nullptr;
    SafetensorsFile::Entry entry;
  };

  std::map<std::string, SafetensorsFile> files_;
  std::map<std::string, Tensor> tensors_;
  std::set<std::string> unused_;
};

}  // namespace ainode
