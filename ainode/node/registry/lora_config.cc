#include "ainode/node/registry/lora_config.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"
#include "ainode/common/model_info/config_fields.h"

namespace ainode {
namespace {

// The keys that may have any value, as of peft 0.22.
constexpr auto kMergeableKeys = std::to_array<std::string_view>(
    {// These are read below.
     "peft_type", "base_model_name_or_path", "revision", "r", "lora_alpha", "rank_pattern",
     "alpha_pattern", "use_rslora", "use_dora", "lora_bias", "init_lora_weights",
     // These choose what is trained, which the saved tensors show.
     "target_modules", "exclude_modules", "layers_to_transform", "layers_pattern", "bias",
     "modules_to_save",
     // These matter only while training, or only with a switch that is refused.
     "lora_dropout", "inference_mode", "task_type", "auto_mapping", "peft_version",
     "runtime_config", "megatron_core", "qalora_group_size", "loftq_config", "eva_config",
     "corda_config", "astra_config", "lora_ga_config"});

// The values of init_lora_weights that leave the base model's weights as they are.
constexpr auto kMergeableStarts = std::to_array<std::string_view>(
    {"true", "false", R"("gaussian")", R"("eva")", R"("orthogonal")", R"("mica")", R"("nora")"});

constexpr auto kSwitchedOff = std::to_array<std::string_view>({"false", "[]", "{}", R"("")"});

void require_mergeable(const ConfigJson& config, const std::string& source) {
  const auto refuse = [&](const std::string& key, std::string_view reason) {
    fail_invalid(
        "{}: '{}' is {}, {}; merge the adapter in Python with merge_and_unload, and add what "
        "save_pretrained then writes",
        source, shorten(key, 80), shorten(config.json_text(key), 80), reason);
  };
  if (config.text("peft_type") != "LORA") refuse("peft_type", "but ainode merges only LORA");
  if (const std::string key = "init_lora_weights";
      config.has(key) &&
      std::ranges::count(kMergeableStarts, lower_case(config.json_text(key))) == 0) {
    refuse(key, "which may have changed the base model's own weights");
  }
  for (const std::string& key : config.keys()) {
    if (config.has(key) && std::ranges::count(kMergeableKeys, key) == 0 &&
        std::ranges::count(kSwitchedOff, config.json_text(key)) == 0) {
      refuse(key, "which ainode cannot merge");
    }
  }
}

// Lists the keys of one object at the top of a JSON text, in the order in which they are written.
// ConfigJson sorts them, and nlohmann::ordered_json takes quadratic time.
class KeyOrder final : public nlohmann::json::json_sax_t {
 public:
  static std::vector<std::string> of(std::string_view text, std::string object) {
    KeyOrder order(std::move(object));
    nlohmann::json::sax_parse(text, &order);
    return std::move(order.keys_);
  }

  bool start_object(size_t /*size*/) override { return ++depth_ > 0; }
  bool end_object() override { return --depth_ >= 0; }
  bool key(string_t& name) override {
    if (depth_ == 1) is_within_ = name == object_;
    if (depth_ == 2 && is_within_) keys_.push_back(name);
    return true;
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_array(size_t /*size*/) override { return true; }
  bool end_array() override { return true; }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  explicit KeyOrder(std::string object) : object_(std::move(object)) {}

  std::string object_;
  int depth_ = 0;
  bool is_within_ = false;
  std::vector<std::string> keys_;
};

double read_rank(const ConfigJson& config, const std::string& key) {
  return static_cast<double>(config.integer(key, 1, kWidest));
}

double read_alpha(const ConfigJson& config, const std::string& key) {
  return config.number(key, -1e9, 1e9);
}

std::vector<std::pair<ModulePattern, double>> read_overrides(const ConfigJson& config,
                                                             std::string_view text,
                                                             const std::string& source,
                                                             const std::string& key,
                                                             decltype(&read_rank) read_value) {
  // Each pattern is tried on each module. This is room to name every module of a large model.
  constexpr int64_t kMostPatternBytes = 64 * kKiB;
  std::vector<std::pair<ModulePattern, double>> overrides;
  if (!config.has(key)) return overrides;
  const ConfigJson values = config.object(key);
  int64_t bytes = 0;
  for (const std::string& pattern : KeyOrder::of(text, key)) {
    bytes += std::ssize(pattern) + 16;
    if (bytes > kMostPatternBytes)
      config.reject(key, formatted("at most {} long", format_bytes(kMostPatternBytes)));
    std::optional<ModulePattern> parsed = ModulePattern::parse(pattern);
    if (!parsed) {
      fail_invalid(
          "{}: ainode cannot read the regular expression '{}' under '{}'; in its place, list the "
          "names of the modules that it matches",
          source, shorten(pattern, 80), key);
    }
    overrides.emplace_back(*std::move(parsed), read_value(values, pattern));
  }
  return overrides;
}

}  // namespace

LoraConfig::LoraConfig(std::string_view text, const std::string& source) {
  const ConfigJson config = ConfigJson::parse(text, source);
  require_mergeable(config, source);
  const auto text_of = [&](const char* key) { return config.has(key) ? config.text(key) : ""; };
  base_name_ = text_of("base_model_name_or_path");
  base_revision_ = text_of("revision");
  uses_rslora_ = config.boolean_or("use_rslora", false);
  uses_dora_ = config.boolean_or("use_dora", false);
  has_bias_ = config.boolean_or("lora_bias", false);
  if (uses_dora_ && has_bias_) config.reject("lora_bias", "false with use_dora");
  ranks_ = {read_rank(config, "r"),
            read_overrides(config, text, source, "rank_pattern", read_rank)};
  alphas_ = {read_alpha(config, "lora_alpha"),
             read_overrides(config, text, source, "alpha_pattern", read_alpha)};
}

double LoraConfig::ByModule::of(const std::string& module) const {
  for (const auto& [pattern, value] : overrides) {
    if (pattern.matches(module)) return value;
  }
  return usual;
}

int64_t LoraConfig::rank_of(const std::string& module) const {
  return static_cast<int64_t>(ranks_.of(module));
}

double LoraConfig::scale_of(const std::string& module) const {
  const double rank = ranks_.of(module);
  return alphas_.of(module) / (uses_rslora_ ? std::sqrt(rank) : rank);
}

}  // namespace ainode
