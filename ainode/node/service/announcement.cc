#include "ainode/node/service/announcement.h"

#include <algorithm>
#include <cmath>

#include "ainode/node/registry/sha256.h"

namespace ainode {
namespace {

// The numbers of `auto` depend on the precision of its pretrained models, and its lead sets the
// pace.
void complete_auto(std::vector<cluster::ModelRecord>& models) {
  const auto named = [&](std::string_view id) -> cluster::ModelRecord& {
    return *std::ranges::find(models, id, &cluster::ModelRecord::id);
  };
  cluster::ModelRecord& record = named(kAuto);
  // It has files if it is an added model that hides the built-in one.
  if (!record.digest.empty()) return;
  const cluster::ModelRecord& lead = named(kAutoLead);
  const cluster::ModelRecord& second = named(kAutoSecond);
  record.precision = lead.precision;
  if (second.precision != lead.precision) record.precision += "," + second.precision;
  record.tokens_per_second = lead.tokens_per_second;
  record.state = second.can_run() ? lead.state : second.state;
}

}  // namespace

cluster::NodeRecord Announcement::operator()() {
  const DispatcherStatus status = pools_.status();
  has_joined_ =
      has_joined_ || std::ranges::none_of(status.pools, [](const PoolStatus& pool) {
        return pool.is_configured && (pool.state == "starting" || pool.state == "warming");
      });
  cluster::NodeRecord node{
      .version = AINODE_VERSION, .default_model = default_model_, .signatures = signatures_};
  node.state = has_joined_ ? cluster::kOnline : cluster::kJoining;
  if (jobs_.is_draining()) node.state = cluster::kOffline;
  for (const DeviceStatus& device : status.devices)
    node.free_bytes += device.options.memory_bytes - device.reserved_bytes;
  for (const ModelInfo& model : models_.list())
    node.models.push_back(describe(model, status.pools));
  complete_auto(node.models);
  return node;
}

cluster::ModelRecord Announcement::describe(const ModelInfo& model,
                                            const std::vector<PoolStatus>& pools) const {
  const CatalogueEntry& entry = model.entry;
  const auto configured = std::ranges::find(configured_.pools, entry.id, &PoolOptions::model);
  const Precision precision =
      configured == configured_.pools.end() ? Precision::kFloat32 : configured->precision;
  cluster::ModelRecord record{entry.id, entry.revision,
                              entry.files.empty() ? "" : digest_of(entry.files),
                              std::string(name_of(precision)), model.state};
  // Replicas on one device take turns.
  std::map<std::string, double> by_device;
  bool all_have_failed = true;
  for (const PoolStatus& pool : pools) {
    if (!pool.serves(entry.id)) continue;
    by_device[pool.device] = std::max(by_device[pool.device], pool.tokens_per_second);
    all_have_failed = all_have_failed && pool.state == "failed";
  }
  for (const auto& [device, rate] : by_device) record.tokens_per_second += std::round(rate);
  if (all_have_failed && !by_device.empty()) record.state = "failed";
  return record;
}

}  // namespace ainode
