#pragma once

#include "ainode/cluster/record.h"
#include "ainode/jobs/model_admin.h"

namespace ainode {

// Makes the record that a node announces in its cluster.
class Announcement {
 public:
  // The references outlive it.
  Announcement(const Jobs& jobs, const ModelAdmin& models, const Pools& pools,
               const PoolsOptions& configured, std::string default_model,
               std::vector<std::string> signatures)
      : jobs_(jobs),
        models_(models),
        pools_(pools),
        configured_(configured),
        default_model_(std::move(default_model)),
        signatures_(std::move(signatures)) {}

  cluster::NodeRecord operator()();

 private:
  cluster::ModelRecord describe(const ModelInfo& model, const std::vector<PoolStatus>& pools) const;

  const Jobs& jobs_;
  const ModelAdmin& models_;
  const Pools& pools_;
  const PoolsOptions& configured_;
  std::string default_model_;
  std::vector<std::string> signatures_;
  // It stays so while a worker is replaced, which takes less time than moving its work.
  bool has_joined_ = false;
};

}  // namespace ainode
