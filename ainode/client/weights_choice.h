#pragma once

#include <optional>
#include <span>

#include "ainode/client/router.h"
#include "ainode/common/etcd/record.h"

namespace ainode::cluster {

// Keeps a query to nodes that give the same numbers, though nodes come, go and are upgraded.
class WeightsChoice {
 public:
  // `model` is "id" or "id@revision", or empty for the default of most nodes.
  explicit WeightsChoice(std::string model) : model_(std::move(model)) {}

  // The online nodes that can run the chosen weights. The first call that finds any chooses those
  // that most nodes have. While none has the model's files, it gives one node, which then downloads
  // them or says why not. Throws an Error if nodes are online, and at first none knows the model.
  Router::Speeds nodes_among(std::span<const NodeRecord> nodes);

  // As exact as it is known.
  const std::string& model() const { return model_; }

 private:
  std::string model_;
  std::optional<ModelRecord> chosen_;
  bool was_known_ = false;
};

}  // namespace ainode::cluster
