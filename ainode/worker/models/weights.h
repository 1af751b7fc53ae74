#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "ainode/common/channel/rank_link.h"
#include "ainode/common/model_info/checkpoint.h"
#include "ainode/worker/backends/backend.h"

namespace ainode {

// Reads a checkpoint a tensor at a time, so that loading never holds a second copy of the model.
// A module's tensors are named MODULE.weight and MODULE.bias. A rank of a split model gets its
// slice of the tensors that the spec splits, and layers that add up the ranks' products.
class Weights {
 public:
  Weights(const ModelSpec& spec, const std::string& folder, const Backend& backend,
          Precision precision, RankLink& link, std::function<void()> on_read);

  // A copy that makes float32 layers, for those that read the series or give the output.
  Weights in_float32() const;
  // The same, but in a pool of lower precision they may use TF32.
  Weights nearly_in_float32() const;

  // A copy that reads whole tensors, even in a rank of a split model.
  Weights unsplit() const;

  const Backend& backend() const { return backend_; }
  Precision precision() const { return precision_; }
  // How many of a layer's `heads` this rank holds.
  int64_t own_heads(int64_t heads) const;

  // `read` takes a tensor's whole name, and gives it on the host. The next two read MODULE.weight.
  at::Tensor read(const std::string& name) const;
  at::Tensor on_host(const std::string& module) const;
  at::Tensor on_device(const std::string& module) const;

  std::unique_ptr<Linear> linear_of(const at::Tensor& weight, const at::Tensor& bias,
                                    Inputs inputs = Inputs::kDense) const;
  std::unique_ptr<Linear> linear(const std::string& module, Inputs inputs = Inputs::kDense) const;
  std::unique_ptr<Linear> linear_with_bias(const std::string& module,
                                           Inputs inputs = Inputs::kDense) const;
  // One layer whose outputs are those of `modules`, side by side.
  std::unique_ptr<Linear> side_by_side(const std::vector<std::string>& modules,
                                       bool with_biases = false) const;
  // A layer for each of `parts` equal runs of the module's outputs.
  std::vector<std::unique_ptr<Linear>> in_parts(const std::string& module, int64_t parts) const;
  // One layer that does `first` and then `second`.
  std::unique_ptr<Linear> composed(const std::string& first, const std::string& second) const;
  // The same from two unsplit weights. `bias` is added to the result, and may be undefined.
  std::unique_ptr<Linear> composed_of(const at::Tensor& first, const at::Tensor& second,
                                      const at::Tensor& bias) const;

 private:
  bool is_split_by_inputs(const std::string& module) const;
  // A layer of which this rank has some of the inputs. Only the first rank adds the bias.
  std::unique_ptr<Linear> part_of_sum(const at::Tensor& weight, const at::Tensor& bias,
                                      Inputs inputs) const;

  std::shared_ptr<const Checkpoint> checkpoint_;
  const Backend& backend_;
  Precision precision_;
  RankLink* link_;
  std::map<std::string, Split> splits_;
  std::function<void()> on_read_;
};

}  // namespace ainode
