#include "ainode/node/registry/lora_merge.h"

#include <fcntl.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "ainode/common/base/error.h"
#include "ainode/common/base/packed.h"
#include "ainode/common/base/units.h"
#include "ainode/common/base/vectorised.h"

namespace ainode {
namespace {

// peft puts this before the base model's own names.
constexpr std::string_view kPeftPrefix = "base_model.model.";

AINODE_VECTORISED void add_multiple(float factor, const float* __restrict from,
                                    float* __restrict to, size_t count) {
  for (size_t i = 0; i < count; ++i) to[i] += factor * from[i];
}

// `factors` is a row of lora_B, and `lora_a` is [rank][column].
void add_low_rank(double scale, std::span<const float> factors, std::span<const float> lora_a,
                  std::span<float> row) {
  // Summed apart, since each term would lose its low bits beside the larger weight.
  std::vector<float> product(row.size());
  for (size_t k = 0; k < factors.size(); ++k)
    add_multiple(factors[k], &lora_a[k * row.size()], product.data(), row.size());
  add_multiple(static_cast<float>(scale), product.data(), row.data(), row.size());
}

void scale_to_length(double length, std::span<float> row) {
  double squares = 0;
  for (const double value : row) squares += value * value;
  const double factor = length / std::sqrt(squares);
  for (float& value : row) value = static_cast<float>(value * factor);
}

}  // namespace

LoraMerge::LoraMerge(const LoraConfig& config, const std::string& adapter_folder,
                     const ModelSpec& base, const std::string& base_folder)
    : config_(config),
      adapter_path_(formatted("{}/{}", adapter_folder, kAdapterWeightsFile)),
      adapter_(adapter_path_),
      base_(base_folder, base.tensors()) {
  for (const TensorShape& tensor : base.tensors()) {
    Change& change = changes_.emplace_back(Change{tensor});
    for (const std::string& name : tensor.saved_names()) {
      const size_t taken_before = taken_.size();
      find_change(name, change);
      // Tensors under a second name of the same layer stay unused, and so are refused.
      if (taken_.size() > taken_before) break;
    }
  }
  refuse_unused();
  if (taken_.empty())
    fail_invalid(
        "{} changes no tensor that the model's forecasts use; train the adapter on other modules",
        adapter_path_);
}

void LoraMerge::find_change(const std::string& saved_name, Change& change) {
  const std::vector<int64_t>& dimensions = change.tensor.dimensions;
  const size_t dot = std::min(saved_name.rfind('.'), saved_name.size());
  const std::string module = saved_name.substr(0, dot);
  const std::string ending = saved_name.substr(dot);
  const auto within = [&](std::string_view name) {
    return formatted("{}{}{}", kPeftPrefix, module, name);
  };

  // peft moves the tensors of a module that has factors into its base_layer.
  for (const std::string& name : {within(ending), within(".base_layer" + ending)}) {
    if (!change.replacement && adapter_.has(name)) change.replacement = take(name, dimensions);
  }
  if (!adapter_.has(within(".lora_A.weight")) && !adapter_.has(within(".lora_B.weight"))) return;
  if (ending == ".weight" && dimensions.size() == 2) {
    const int64_t rank = config_.rank_of(module);
    change.scale = config_.scale_of(module);
    change.lora_a = take(within(".lora_A.weight"), {rank, dimensions[1]});
    change.lora_b = take(within(".lora_B.weight"), {dimensions[0], rank});
    if (config_.uses_dora())
      change.magnitudes = take(within(".lora_magnitude_vector"), {dimensions[0]});
  } else if (ending == ".bias" && config_.has_bias()) {
    change.scale = config_.scale_of(module);
    change.lora_bias = take(within(".lora_B.bias"), dimensions);
  }
}

LoraMerge::Entry LoraMerge::take(const std::string& name, std::vector<int64_t> dimensions) {
  taken_.insert(name);
  return adapter_.find({name, std::move(dimensions)}, "the adapter's config on this base model");
}

void LoraMerge::refuse_unused() const {
  for (const std::string& name : adapter_.names()) {
    if (taken_.contains(name)) continue;
    std::string_view inner = name;
    const bool has_prefix = take_prefix(inner, {kPeftPrefix});
    const std::string module(inner.substr(0, inner.find(".lora_")));
    // A part of the base model that no forecast reads, such as an encoder of text.
    if (has_prefix &&
        (base_.unused().contains(module + ".weight") || base_.unused().contains(module)))
      continue;
    const bool is_factor =
        has_prefix && (name.ends_with(".lora_A.weight") || name.ends_with(".lora_B.weight"));
    if (is_factor) {
      fail_invalid(
          "{} has the tensor '{}', but the base model has no linear layer '{}'; give the model "
          "that the adapter was trained on as --base",
          adapter_path_, shorten(name, 200), shorten(module, 200));
    }
    if (config_.has_bias() && name.ends_with(".lora_B.bias")) {
      fail_invalid(
          "{} has the tensor '{}', but that layer of the base model has no bias to add it to; "
          "train the adapter without lora_bias",
          adapter_path_, shorten(name, 200));
    }
    fail_invalid(
        "{} has the tensor '{}', which ainode cannot merge; merge the adapter in Python with "
        "merge_and_unload, and add what save_pretrained then writes",
        adapter_path_, shorten(name, 200));
  }
}

// Empty if there is no entry.
std::vector<float> LoraMerge::read(const std::optional<Entry>& entry) const {
  if (!entry) return {};
  std::vector<float> values(entry->shape.size_bytes() / kFloatBytes);
  adapter_.read(*entry, 0, values);
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
    fail_invalid("the tensor '{}' holds NaN or an infinity; its training went wrong",
                 entry->shape.name);
  }
  return values;
}

void LoraMerge::merge(const Change& change,
                      const std::function<void(const std::vector<float>&)>& on_rows) const {
  constexpr int64_t kValuesAtOnce = 64 * kKiB;
  const std::vector<float> lora_a = read(change.lora_a);
  const std::vector<float> lora_b = read(change.lora_b);
  const std::vector<float> lora_bias = read(change.lora_bias);
  const std::vector<float> magnitudes = read(change.magnitudes);
  // Training starts with one factor at zero, but never with both.
  const auto is_zero = [](float value) { return value == 0; };
  if (change.lora_a && std::ranges::all_of(lora_a, is_zero) &&
      std::ranges::all_of(lora_b, is_zero)) {
    fail_invalid(
        "the tensor '{}' and its lora_B are all zeros, as an interrupted copy leaves them; copy "
        "the adapter again",
        change.lora_a->shape.name);
  }
  const int64_t columns = change.tensor.dimensions.back();
  const int64_t rows = change.tensor.size_bytes() / kFloatBytes / columns;
  const int64_t rank = std::ssize(lora_b) / rows;
  const int64_t rows_at_once = divide_up(kValuesAtOnce, columns);

  std::vector<float> values;
  for (int64_t first = 0; first < rows; first += rows_at_once) {
    const int64_t end = std::min(rows, first + rows_at_once);
    values.resize((end - first) * columns);
    if (change.replacement) {
      adapter_.read(*change.replacement, first * columns, values);
    } else {
      base_.read(change.tensor.name, first * columns, values);
    }
    for (int64_t number = first; number < end; ++number) {
      const std::span<float> row = std::span(values).subspan((number - first) * columns, columns);
      if (change.lora_a)
        add_low_rank(change.scale, std::span(lora_b).subspan(number * rank, rank), lora_a, row);
      if (change.lora_bias)
        add_multiple(static_cast<float>(change.scale), &lora_bias[number * columns], row.data(),
                     row.size());
      if (change.magnitudes) scale_to_length(magnitudes[number], row);
    }
    on_rows(values);
  }
}

void LoraMerge::write(const std::string& path, const OnWritten& on_written) const {
  std::vector<TensorShape> tensors;
  tensors.reserve(changes_.size());
  for (const Change& change : changes_)
    tensors.push_back({change.tensor.saved_names().front(), change.tensor.dimensions});
  // Their names stay, so that a further adapter may touch them too.
  for (const std::string& name : base_.unused()) tensors.push_back({name, {0}});
  const std::string header = safetensors_header(tensors);
  const File file(path, O_WRONLY | O_CREAT | O_EXCL);
  file.write_at(0, header);
  int64_t written_bytes = 0;
  for (const Change& change : changes_) {
    merge(change, [&](const std::vector<float>& values) {
      file.write_at(std::ssize(header) + written_bytes, pack(values));
      written_bytes += kFloatBytes * std::ssize(values);
      on_written(written_bytes);
    });
  }
  file.sync();
}

}  // namespace ainode
