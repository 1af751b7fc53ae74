#pragma once

#include "ainode/common/etcd/record.h"
#include "ainode/node/jobs/model_admin.h"

namespace ainode {

// Makes the record that a node announces in its cluster.
class Announcement {
 public:
  // The references outlive it.
  Announcement(const JobTable& jobs, const ModelAdmin& models, const PoolManager& pools,
               const DispatcherOptions& configured, std::string default_model,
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

  const JobTable& jobs_;
  const ModelAdmin& models_;
  const PoolManager& pools_;
  const DispatcherOptions& configured_;
  std::string default_model_;
  std::vector<std::string> signatures_;
  // Stays true while a worker is replaced, which takes less time than moving its work to other
  // nodes.
  bool has_joined_ = false;
};

}  // namespace ainode
