#include "ainode/node/iotdb/models.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "ainode/common/base/log.h"
#include "ainode/common/model_info/config_json.h"
#include "ainode/common/os/paths.h"
#include "ainode/node/iotdb/model_ids.h"
#include "ainode/node/iotdb/status.h"
#include "ainode/worker/models/families.h"

namespace ainode::iotdb {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUserDefined = "user_defined";

// IoTDB shows the model_type of a config.json, and "sktime" for what has none.
std::string type_of(const CatalogueEntry& model) {
  if (model.kind == CatalogueEntry::Kind::kBaseline ||
      model.kind == CatalogueEntry::Kind::kClassical)
    return "sktime";
  const std::string& family = model.traits.family;
  return family.starts_with("chronos") ? "t5" : family.substr(0, family.find('-'));
}

std::optional<std::string> type_in(const std::string& folder) try {
  const std::string path = formatted("{}/{}", folder, kConfigFile);
  return ConfigJson::parse(read_file(path, kMostConfigBytes), path).text("model_type");
} catch (const Error&) {
  return std::nullopt;
}

std::string state_of(const ModelInfo& model) {
  if (model.state == "adding" || model.progress) return "activating";
  return model.state == "absent" || model.state == "damaged" ? "inactive" : "active";
}

bool is_usable(const std::string& folder) try {
  return read_checked_model_spec(folder) != nullptr;
} catch (const std::exception&) {
  return false;
}

// Not the time of modification, which IoTDB's own AINode keeps when it copies a model.
std::pair<int64_t, int64_t> changed_at(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {INT64_MAX, 0};
  return {status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

// Tells one file from another at the same path, and does not change with its owner or mode.
std::string written_at(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return formatted("{} {} {}", status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

std::unique_lock<std::mutex> wait_for_lock(std::mutex& mutex, const ModelCalls::OnWait& on_wait) {
  std::unique_lock lock(mutex, std::defer_lock);
  for (; !lock.try_lock(); std::this_thread::sleep_for(Milliseconds(20))) on_wait();
  return lock;
}

}  // namespace

ModelCalls::ModelCalls(const Options& options, const Sources& sources, ModelAdmin& admin,
                       const JobTable& jobs)
    : models_dir_(options.models_dir),
      marks_dir_(options.system_dir + "/dropped_models"),
      sources_(sources),
      admin_(admin),
      jobs_(jobs) {
  for (const std::string& id : sources_.catalogue.ids()) remove_if_outdated(id);
}

void ModelCalls::remove_if_outdated(const std::string& id) try {
  const std::optional<std::string> folder = inherited_folder(id);
  if (!folder || !sources_.catalogue.has_added(id)) return;
  const CatalogueEntry copy = sources_.catalogue.find(id);
  const auto has_changed = [&](const ModelFile& file) {
    return changed_at(formatted("{}/{}", *folder, file.name)) >
           changed_at(formatted("{}/{}", sources_.catalogue.folder_of(id), file.name));
  };
  if (copy.origin != absolute_path(*folder) || std::ranges::none_of(copy.files, has_changed))
    return;
  admin_.remove(id, [] {});
  AINODE_LOG(INFO) << *folder << " has changed, and will be copied again";
} catch (const Error& error) {
  AINODE_LOG(WARNING) << "the model " << id << " may differ from IoTDB's: " << error.what();
}

std::optional<std::string> ModelCalls::look_up(const std::string& id) const {
  const bool is_built_in = find_built_in(id) != nullptr;
  if (!is_built_in && sources_.catalogue.has_added(id)) return id;
  if (inherited_folder(id)) return std::nullopt;
  if (is_built_in) return id;
  const auto found = std::ranges::find(built_in_ids(), id, &BuiltInId::id);
  if (found == built_in_ids().end()) return std::nullopt;
  return found->model;
}

std::optional<std::string> ModelCalls::inherited_folder(const std::string& id) const {
  if (models_dir_.empty() || !is_plain_name(id)) return std::nullopt;
  std::string folder = formatted("{}/{}/{}", models_dir_, kUserDefined, id);
  const std::string config = formatted("{}/{}", folder, kConfigFile);
  if (!file_size(config)) return std::nullopt;
  // A mark does not hide a model that IoTDB's own AINode has created anew since.
  if (read_if_present(drop_mark(id)) == written_at(config)) return std::nullopt;
  return folder;
}

std::vector<ModelCalls::Row> ModelCalls::list_inherited() const {
  std::vector<Row> rows;
  if (models_dir_.empty()) return rows;
  std::error_code absent;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(formatted("{}/{}", models_dir_, kUserDefined), absent)) {
    const std::string id = entry.path().filename();
    const std::optional<std::string> folder = inherited_folder(id);
    if (!folder || look_up(id)) continue;
    const bool is_active = find_built_in(id) == nullptr && is_usable(*folder);
    rows.push_back(
        {id, type_in(*folder).value_or(""), kUserDefined, is_active ? "active" : "inactive"});
  }
  std::ranges::sort(rows, {}, &Row::id);
  return rows;
}

std::vector<ModelCalls::Row> ModelCalls::list() const {
  const std::vector<ModelInfo> models = admin_.list();
  std::vector<Row> rows;
  for (const BuiltInId& built_in : built_in_ids()) {
    const auto model = std::ranges::find(models, built_in.model,
                                         [](const ModelInfo& each) { return each.entry.id; });
    if (model == models.end() || look_up(built_in.id) != built_in.model) continue;
    rows.push_back(
        {built_in.id, type_of(built_in_model(built_in.model)), "builtin", state_of(*model)});
  }
  const auto add = [&](Row row) {
    if (std::ranges::count(rows, row.id, &Row::id) == 0) rows.push_back(std::move(row));
  };
  for (const ModelInfo& model : models) {
    const std::string& id = model.entry.id;
    if (find_built_in(id) != nullptr) continue;
    add({id, type_in(sources_.catalogue.folder_of(id)).value_or(type_of(model.entry)), kUserDefined,
         state_of(model)});
  }
  std::ranges::for_each(list_inherited(), add);
  return rows;
}

void ModelCalls::fail_unknown(const std::string& id) const {
  if (is_lacking(id)) {
    fail(ErrorCode::kUnknownModel,
         "ainode does not have IoTDB's model '{}'; use chronos2, or another that SHOW MODELS lists",
         id);
  }
  const std::vector<Row> rows = list();
  std::vector<std::string_view> ids;
  ids.reserve(rows.size());
  for (const Row& row : rows) ids.emplace_back(row.id);
  fail(ErrorCode::kUnknownModel,
       "there is no model '{}'; the nearest is '{}', and SHOW MODELS lists them all",
       shorten(id, 100), nearest_name(id, ids));
}

CatalogueEntry ModelCalls::find(const std::string& id, const OnWait& on_wait) {
  if (const std::optional<std::string> name = look_up(id)) return sources_.catalogue.find(*name);
  if (!inherited_folder(id)) fail_unknown(id);
  const std::unique_lock lock = wait_for_lock(inheriting_, on_wait);
  if (const std::optional<std::string> folder = inherited_folder(id); folder && !look_up(id)) {
    if (find_built_in(id) != nullptr)
      fail_invalid("'{}' is also the id of one of ainode's own models; rename the folder {}", id,
                   *folder);
    // Not given up with the call, or a slow disk would never get there.
    sources_.add({id, *folder}, [this](const auto& /*progress*/) {
      if (jobs_.is_draining()) fail(ErrorCode::kCancelled, "the node is stopping");
    });
    AINODE_LOG(INFO) << "copied the model " << id << " from " << *folder;
  }
  return sources_.catalogue.find(id);
}

void ModelCalls::create(const std::string& id, const std::string& uri, const OnWait& on_wait) {
  if (look_up(id) || inherited_folder(id)) {
    throw StatusError(Code::kModelExists,
                      "there is a model '{}' already; choose another id, or DROP that one", id);
  }
  std::string_view folder = uri;
  if (!take_prefix(folder, {"file://"}) || !folder.starts_with('/')) {
    fail_invalid(
        "the URI '{}' is not file:///FOLDER, on the AINode's machine; for a model on the hub, run "
        "`ainode model add` there",
        shorten(uri, 200));
  }
  admin_.add(id, std::string(folder), /*base=*/"", on_wait);
}

void ModelCalls::drop(const std::string& id, const OnWait& on_wait) {
  const std::optional<std::string> name = look_up(id);
  if (name && find_built_in(*name) != nullptr) {
    throw StatusError(
        Code::kModelIsBuiltIn,
        "the model '{}' is built in, and cannot be dropped; UNLOAD MODEL frees its memory", id);
  }
  if (!name && !inherited_folder(id)) fail_unknown(id);
  const std::unique_lock lock = wait_for_lock(inheriting_, on_wait);
  if (look_up(id) == id) admin_.remove(id, on_wait);
  // Or the model would come back from there.
  if (const std::optional<std::string> folder = inherited_folder(id)) {
    create_folders(marks_dir_);
    replace_file(drop_mark(id), written_at(formatted("{}/{}", *folder, kConfigFile)));
  }
}

}  // namespace ainode::iotdb
