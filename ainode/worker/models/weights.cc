#include "ainode/worker/models/weights.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>

#include "ainode/worker/backends/all_reduce.h"

namespace ainode {

Weights::Weights(const ModelSpec& spec, const std::string& folder, const Backend& backend,
                 Precision precision, RankLink& link, std::function<void()> on_read)
    : checkpoint_(std::make_shared<Checkpoint>(folder, spec.tensors())),
      backend_(backend),
      precision_(precision),
      link_(&link),
      on_read_(std::move(on_read)) {
  if (link.ranks() == 1) return;
  for (const TensorShape& tensor : spec.tensors()) {
    if (tensor.split) splits_.emplace(tensor.name, *tensor.split);
  }
}

Weights Weights::in_float32() const {
  Weights exact = *this;
  exact.precision_ = Precision::kFloat32;
  return exact;
}

Weights Weights::nearly_in_float32() const {
  Weights nearly = *this;
  if (precision_ != Precision::kFloat32) nearly.precision_ = Precision::kTf32;
  return nearly;
}

Weights Weights::unsplit() const {
  Weights whole = *this;
  whole.splits_.clear();
  return whole;
}

int64_t Weights::own_heads(int64_t heads) const {
  return Split{heads}.share(heads, link_->rank(), link_->ranks()).count;
}

at::Tensor Weights::read(const std::string& name) const {
  at::Tensor tensor = at::empty(checkpoint_->shape(name).dimensions, at::kFloat);
  checkpoint_->read(name, tensor.data_ptr<float>());
  on_read_();
  const auto found = splits_.find(name);
  if (found == splits_.end()) return tensor;
  const Split& split = found->second;
  const int64_t within_run = split.dimension + 1;
  const at::Tensor runs = tensor.unflatten(split.dimension, {split.runs, -1});
  const auto [first, count] = split.share(runs.size(within_run), link_->rank(), link_->ranks());
  return runs.narrow(within_run, first, count)
      .clone(at::MemoryFormat::Contiguous)
      .flatten(split.dimension, within_run);
}

at::Tensor Weights::on_host(const std::string& module) const { return read(module + ".weight"); }

at::Tensor Weights::on_device(const std::string& module) const {
  return backend_.to_device(on_host(module));
}

std::unique_ptr<Linear> Weights::linear_of(const at::Tensor& weight, const at::Tensor& bias,
                                           Inputs inputs) const {
  return backend_.linear(weight, bias, inputs, precision_);
}

bool Weights::is_split_by_inputs(const std::string& module) const {
  const auto found = splits_.find(module + ".weight");
  return found != splits_.end() && found->second.dimension == 1;
}

std::unique_ptr<Linear> Weights::linear(const std::string& module, Inputs inputs) const {
  std::unique_ptr<Linear> own = linear_of(on_host(module), {}, inputs);
  return is_split_by_inputs(module) ? summed_over_ranks(std::move(own), *link_) : std::move(own);
}

std::unique_ptr<Linear> Weights::linear_with_bias(const std::string& module, Inputs inputs) const {
  const at::Tensor bias = read(module + ".bias");
  if (!is_split_by_inputs(module)) return linear_of(on_host(module), bias, inputs);
  return summed_over_ranks(part_of_sum(on_host(module), bias, inputs), *link_);
}

std::unique_ptr<Linear> Weights::part_of_sum(const at::Tensor& weight, const at::Tensor& bias,
                                             Inputs inputs) const {
  return linear_of(weight, link_->rank() == 0 ? bias : at::Tensor(), inputs);
}

std::unique_ptr<Linear> Weights::side_by_side(const std::vector<std::string>& modules,
                                              bool with_biases) const {
  const auto joined = [&](const char* ending) {
    std::vector<at::Tensor> parts;
    parts.reserve(modules.size());
    for (const std::string& module : modules) parts.push_back(read(module + ending));
    return at::cat(parts);
  };
  return linear_of(joined(".weight"), with_biases ? joined(".bias") : at::Tensor());
}

std::vector<std::unique_ptr<Linear>> Weights::in_parts(const std::string& module,
                                                       int64_t parts) const {
  std::vector<std::unique_ptr<Linear>> layers;
  for (const at::Tensor& part : on_host(module).chunk(parts)) {
    layers.push_back(linear_of(part, {}));
  }
  return layers;
}

std::unique_ptr<Linear> Weights::composed(const std::string& first,
                                          const std::string& second) const {
  const Weights whole = unsplit();
  return composed_of(whole.on_host(first), whole.on_host(second), {});
}

// A slice of each would multiply to a matrix as large as the whole, so the product is sliced.
std::unique_ptr<Linear> Weights::composed_of(const at::Tensor& first, const at::Tensor& second,
                                             const at::Tensor& bias) const {
  // The rows of the first's transpose, passed through the second, are the product's transpose.
  const at::Tensor rows = backend_.to_device(first.t().contiguous());
  const at::Tensor product =
      in_float32().linear_of(second, {})->apply(rows, Activation::kNone).t().cpu();
  if (link_->ranks() == 1) return linear_of(product, bias);
  const auto [start, count] = Split::of_channels(product.size(1), link_->ranks())
                                  .share(product.size(1), link_->rank(), link_->ranks());
  const at::Tensor own = product.narrow(1, start, count).clone(at::MemoryFormat::Contiguous);
  return summed_over_ranks(part_of_sum(own, bias, Inputs::kDense), *link_, start, start + count);
}

}  // namespace ainode
