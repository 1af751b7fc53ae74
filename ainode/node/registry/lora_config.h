#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ainode/node/registry/module_pattern.h"

namespace ainode {

// What a merge needs from the adapter_config.json that peft saves with a LoRA adapter.
class LoraConfig {
 public:
  // Throws an Error that names `source` and the key, for a setting that cannot be merged. That
  // includes any key which is unknown and switched on.
  LoraConfig(std::string_view text, const std::string& source);

  // As the trainer's machine named the base model: a repository or a path. Either may be empty.
  const std::string& base_name() const { return base_name_; }
  const std::string& base_revision() const { return base_revision_; }
  bool uses_dora() const { return uses_dora_; }
  // Whether each lora_B has a bias.
  bool has_bias() const { return has_bias_; }

  // The inner size of a module's two factors, and the number that their product is multiplied by.
  int64_t rank_of(const std::string& module) const;
  double scale_of(const std::string& module) const;

 private:
  // A number for each module. The first pattern that matches gives it.
  struct ByModule {
    double of(const std::string& module) const;

    double usual = 0;
    std::vector<std::pair<ModulePattern, double>> overrides;
  };

  std::string base_name_;
  std::string base_revision_;
  bool uses_rslora_ = false;
  bool uses_dora_ = false;
  bool has_bias_ = false;
  ByModule ranks_;
  ByModule alphas_;
};

}  // namespace ainode
