#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ainode/common/model_info/checkpoint.h"
#include "ainode/node/registry/lora_config.h"

namespace ainode {

// Adds a LoRA adapter's changes to the weights of its base model, of any family. It works in
// float32, and holds only one module's factors and a few rows of its weight at a time.
class LoraMerge {
 public:
  // Called often with the number of bytes written. It throws to cancel.
  using OnWritten = std::function<void(int64_t)>;

  // `config` outlives it. Throws an Error that names the first tensor of the adapter that is
  // missing, does not fit the base model, or would go unused.
  LoraMerge(const LoraConfig& config, const std::string& adapter_folder, const ModelSpec& base,
            const std::string& base_folder);

  // Writes a new safetensors file with every tensor that the base model needs.
  void write(const std::string& path, const OnWritten& on_written) const;

 private:
  using Entry = SafetensorsFile::Entry;

  // What the adapter does to one tensor of the base model, in this order.
  struct Change {
    TensorShape tensor;
    // The tensor itself was trained, as with peft's modules_to_save and bias.
    std::optional<Entry> replacement;
    // `scale` times lora_B times lora_A is added to a weight, and `scale` times lora_B's own bias
    // to a bias.
    double scale = 0;
    std::optional<Entry> lora_a;
    std::optional<Entry> lora_b;
    std::optional<Entry> lora_bias;
    // DoRA then scales each row to this length.
    std::optional<Entry> magnitudes;
  };

  void find_change(const std::string& saved_name, Change& change);
  Entry take(const std::string& name, std::vector<int64_t> dimensions);
  void refuse_unused() const;
  std::vector<float> read(const std::optional<Entry>& entry) const;
  void merge(const Change& change,
             const std::function<void(const std::vector<float>&)>& on_rows) const;

  const LoraConfig& config_;
  const std::string adapter_path_;
  const SafetensorsFile adapter_;
  const Checkpoint base_;
  std::vector<Change> changes_;
  // The names of the adapter's tensors that some change has.
  std::set<std::string> taken_;
};

}  // namespace ainode
