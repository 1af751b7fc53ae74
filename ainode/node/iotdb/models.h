#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "ainode/node/iotdb/options.h"
#include "ainode/node/jobs/model_admin.h"

namespace ainode::iotdb {

// The catalogue as IoTDB sees it: SHOW MODELS, CREATE MODEL and DROP MODEL. Thread-safe.
//
// A model that was created on IoTDB's own AINode is listed from that program's folder, and is
// copied into the catalogue when it is first used, and again if it has changed by the next start.
// The originals are never changed: DROP MODEL only leaves a mark that hides them.
class ModelCalls {
 public:
  using OnWait = ModelAdmin::OnWait;
  struct Row {
    std::string id;
    std::string type;
    std::string category;
    std::string state;
  };

  // The references outlive it.
  ModelCalls(const Options& options, const Sources& sources, ModelAdmin& admin,
             const JobTable& jobs);

  std::vector<Row> list() const;
  // These three throw an Error, whose code is kUnknownModel for an unknown id.
  CatalogueEntry find(const std::string& id, const OnWait& on_wait);
  void create(const std::string& id, const std::string& uri, const OnWait& on_wait);
  void drop(const std::string& id, const OnWait& on_wait);

 private:
  // The catalogue's name for it, if it is there. A user's model hides a built-in one.
  std::optional<std::string> look_up(const std::string& id) const;
  std::optional<std::string> inherited_folder(const std::string& id) const;
  std::string drop_mark(const std::string& id) const { return formatted("{}/{}", marks_dir_, id); }
  std::vector<Row> list_inherited() const;
  void remove_if_outdated(const std::string& id);
  [[noreturn]] void fail_unknown(const std::string& id) const;

  const std::string models_dir_;
  const std::string marks_dir_;
  const Sources& sources_;
  ModelAdmin& admin_;
  const JobTable& jobs_;
  // Held while a model is copied from models_dir_, or dropped.
  std::mutex inheriting_;
};

}  // namespace ainode::iotdb
