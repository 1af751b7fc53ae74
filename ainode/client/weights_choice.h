#pragma once

#include <optional>
#include <span>

#include "ainode/client/router.h"
#include "ainode/common/etcd/record.h"

namespace ainode::cluster {

// Keeps a query to nodes that give the same numbers, though nodes come, go and are upgraded.
class WeightsChoice {
 public:
  // `models` has commas between its names, each "id" or "id@revision". It is empty for the default
  // of most nodes.
  explicit WeightsChoice(std::string_view models);

  // The online nodes that can run the chosen weights of every model. The first call that finds any
  // chooses those that most nodes have. While none has a model's files, it gives one node, which
  // then downloads them or says why not. Throws an Error if nodes are online, and at first none
  // knows a model.
  Router::Speeds nodes_among(std::span<const NodeRecord> nodes);
  // As exact as it is known.
  std::string model() const;

 private:
  struct OneModel {
    Router::Speeds nodes_among(std::span<const NodeRecord> nodes);

    std::string name;
    std::optional<ModelRecord> chosen;
    bool was_known = false;
  };

  std::vector<OneModel> models_;
};

}  // namespace ainode::cluster
