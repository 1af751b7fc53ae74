#include "ainode/models/weights.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>

namespace ainode {

Weights::Weights(const ModelSpec& spec, const std::string& folder, const Backend& backend,
                 Precision precision, std::function<void()> on_read)
    : checkpoint_(std::make_shared<Checkpoint>(folder, spec.tensors())),
      backend_(backend),
      precision_(precision),
      on_read_(std::move(on_read)) {}

Weights Weights::in_float32() const {
  Weights exact = *this;
  exact.precision_ = Precision::kFloat32;
  return exact;
}

at::Tensor Weights::read(const std::string& name) const {
  at::Tensor tensor = at::empty(checkpoint_->shape(name).dimensions, at::kFloat);
  checkpoint_->read(name, tensor.data_ptr<float>());
  on_read_();
  return tensor;
}

at::Tensor Weights::on_host(const std::string& module) const { return read(module + ".weight"); }

at::Tensor Weights::on_device(const std::string& module) const {
  return backend_.to_device(on_host(module));
}

std::unique_ptr<Linear> Weights::linear_of(const at::Tensor& weight, const at::Tensor& bias,
                                           Inputs inputs) const {
  return backend_.linear(weight, bias, inputs, precision_);
}

std::unique_ptr<Linear> Weights::linear(const std::string& module, Inputs inputs) const {
  return linear_of(on_host(module), {}, inputs);
}

std::unique_ptr<Linear> Weights::linear_with_bias(const std::string& module, Inputs inputs) const {
  return linear_of(on_host(module), read(module + ".bias"), inputs);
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
  // The rows of the first's transpose, passed through the second, are the product's transpose.
  const at::Tensor rows = backend_.to_device(on_host(first).t().contiguous());
  return linear_of(in_float32().linear(second)->apply(rows, Activation::kNone).t().cpu(), {});
}

}  // namespace ainode
