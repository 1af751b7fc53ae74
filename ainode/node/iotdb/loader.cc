#include "ainode/node/iotdb/loader.h"

#include <algorithm>

#include "ainode/common/base/future.h"
#include "ainode/common/base/log.h"
#include "ainode/node/iotdb/model_ids.h"
#include "ainode/node/iotdb/status.h"

namespace ainode::iotdb {
namespace {

constexpr size_t kMostChanges = 64;
constexpr Milliseconds kPatience(2000);

bool is_ready(const std::shared_future<void>& done) {
  return done.wait_for(Milliseconds(0)) == std::future_status::ready;
}

void require_distinct(const Loader::DeviceIds& ids) {
  if (std::set(ids.begin(), ids.end()).size() == ids.size()) return;
  fail_invalid("the list of devices names one twice; give each once, as in 'cpu,0'");
}

}  // namespace

Loader::Loader(ModelAdmin& admin, const PoolManager& pools) : admin_(admin), pools_(pools) {
  for (const DeviceStatus& device : pools.status().devices) {
    const std::string name = whole_device(device.options.name);
    device_ids_[name] = device.options.is_gpu() ? name.substr(name.find(':') + 1) : "cpu";
  }
}

Loader::~Loader() {
  is_stopping_ = true;
  for (const Change& change : changes_) change.done.wait();
}

std::map<std::string, std::string> Loader::device_types() const {
  std::map<std::string, std::string> types;
  for (const auto& [name, id] : device_ids_) types[id] = id == "cpu" ? "cpu" : "cuda";
  return types;
}

std::vector<std::string> Loader::devices_named(const DeviceIds& ids) const {
  std::vector<std::string> names;
  for (const std::string& wanted : ids) {
    const size_t before = names.size();
    for (const auto& [name, id] : device_ids_) {
      if (id == trim(wanted)) names.push_back(name);
    }
    if (names.size() > before) continue;
    throw StatusError(Code::kNoSuchDevice, "there is no device '{}'; SHOW AI_DEVICES lists them",
                      shorten(wanted, 100));
  }
  return names;
}

std::map<std::string, std::map<std::string, int32_t>> Loader::instances(
    const DeviceIds& ids) const {
  std::map<std::string, std::map<std::string, int32_t>> counts;
  for (const std::string& name : devices_named(ids)) counts[device_ids_.at(name)];
  if (ids.empty()) {
    for (const auto& [name, id] : device_ids_) counts[id];
  }
  const auto add = [&](const std::string& device, const std::string& model, int32_t count) {
    const auto found = counts.find(device_ids_.at(device));
    if (found == counts.end()) return;
    for (const std::string& id : ids_in_iotdb(model)) found->second[id] += count;
  };
  // These first, so that a load which ends meanwhile is not missed.
  std::unique_lock lock(mutex_);
  for (const Change& change : changes_) {
    if (!change.is_load || is_ready(change.done)) continue;
    for (const std::string& device : change.devices) add(device, change.model, 0);
  }
  for (const auto& [device, model] : baselines_) add(device, model, 1);
  lock.unlock();
  for (const PoolStatus& pool : pools_.status().pools) {
    for (const std::string_view device : devices_in(pool.device)) {
      for (const std::string& model : pool.kept_for)
        add(whole_device(device), model, pool.state == "ready" ? 1 : 0);
    }
  }
  return counts;
}

void Loader::request(const CatalogueEntry& model, const DeviceIds& ids, bool is_load) {
  require_distinct(ids);
  std::vector<std::string> devices = devices_named(ids);
  if (model.kind != CatalogueEntry::Kind::kBaseline) {
    start({model.id, std::move(devices), is_load});
    return;
  }
  const std::scoped_lock lock(mutex_);
  for (const std::string& device : devices) {
    baselines_.erase({device, model.id});
    if (is_load) baselines_.emplace(device, model.id);
  }
}

void Loader::start(Change change) {
  std::unique_lock lock(mutex_);
  changes_.remove_if([](const Change& earlier) { return is_ready(earlier.done); });
  if (changes_.size() == kMostChanges) {
    fail(ErrorCode::kResourceExhausted,
         "{} loads and unloads are under way; try again when SHOW LOADED MODELS has settled",
         kMostChanges);
  }
  std::shared_future<void> previous;
  for (const Change& earlier : changes_) {
    if (earlier.model == change.model) previous = earlier.done;
  }
  const std::shared_future<void> done =
      std::async(std::launch::async, [this, change, previous]() mutable {
        if (previous.valid()) std::exchange(previous, {}).wait();
        carry_out(change);
      });
  change.done = done;
  changes_.push_back(std::move(change));
  lock.unlock();
  if (done.wait_for(kPatience) == std::future_status::ready) result_of(done);
}

void Loader::carry_out(const Change& change) const try {
  const ModelAdmin::OnWait on_wait = [this] {
    if (is_stopping_) fail(ErrorCode::kCancelled, "the node is stopping");
  };
  for (const std::string& device : change.devices) {
    on_wait();
    change.is_load ? admin_.load(change.model, device, on_wait)
                   : admin_.unload(change.model, device, on_wait);
  }
} catch (const std::exception& error) {
  AINODE_LOG(WARNING) << "cannot " << (change.is_load ? "load " : "unload ") << change.model << ": "
                      << error.what();
  throw;
}

}  // namespace ainode::iotdb
