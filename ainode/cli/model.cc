// Your own node reads the catalogue afresh for each job, so what only touches files is done here,
// with this shell's token and rights. Another node is asked to do it.

#include <iostream>

#include "ainode/cli/commands.h"
#include "ainode/cli/model_text.h"
#include "ainode/client/admin.h"
#include "ainode/client/progress_bar.h"
#include "ainode/common/base/model_name.h"
#include "ainode/common/base/table.h"
#include "ainode/node/config/config.h"
#include "ainode/node/service/convert.h"

namespace ainode {
namespace {

bool is_there(const Endpoint& node) { return !node.is_own || is_running(node); }

std::vector<api::ModelInfo> all_models(const Endpoint& node) {
  return is_there(node) ? list_models(node) : to_wire(describe_models(Sources::from_environment()));
}

api::ModelInfo find_model(const Endpoint& node, const std::string& name) {
  const std::string_view id = model_id(name);
  const std::vector<api::ModelInfo> models = all_models(node);
  std::vector<std::string_view> ids;
  for (const api::ModelInfo& model : models) {
    if (names_model(name, formatted("{}@{}", model.id, model.revision))) return model;
    ids.emplace_back(model.id);
  }
  fail(ErrorCode::kUnknownModel, "unknown model '{}'; the nearest is '{}'. See `ainode model list`",
       name, nearest_name(id, ids));
}

std::vector<ListedPool> pools_of(const Endpoint& node, const std::string& id) {
  std::vector<ListedPool> pools;
  if (is_there(node)) pools = list_pools(node);
  std::erase_if(pools, [&](const api::PoolStatus& pool) {
    // The classical pool lists all its methods.
    return std::ranges::none_of(split(pool.model, ','),
                                [&](std::string_view served) { return uses_model(id, served); });
  });
  return pools;
}

Sources::OnProgress show_progress() {
  return [bar = std::make_shared<ProgressBar>()](const std::optional<Progress>& progress) {
    if (progress) bar->show(to_wire(*progress));
  };
}

OnWait watch_progress(const Endpoint& node, const std::string& name) {
  return [=, bar = std::make_shared<ProgressBar>()] {
    for (const api::ModelInfo& model : list_models(node)) {
      if (model.id != model_id(name)) continue;
      bar->show(model.__isset.progress ? std::optional(model.progress) : std::nullopt);
    }
  };
}

OnWait watch_jobs(const Endpoint& node, const std::string& id) {
  return [=, has_told = false]() mutable {
    std::vector<std::string> open;
    for (const api::JobStatus& job : list_jobs(node)) {
      const bool has_ended = job.state == "completed" || job.__isset.error;
      if (std::ranges::count(model_ids(job.model), id) > 0 && !has_ended)
        open.push_back(job.job_id);
    }
    if (open.empty() || std::exchange(has_told, true)) return;
    std::cerr << "ainode: waiting for " << counted(std::ssize(open), "job") << " ("
              << shorten(join(open), 200) << "); `ainode job cancel ID` ends one\n";
  };
}

}  // namespace

void model_list(bool wants_json) {
  const std::vector<api::ModelInfo> models = all_models(Endpoint::from_environment());
  std::cout << (wants_json ? format_json(as_json(rows_of(models))) : models_as_text(models));
}

void model_show(const std::string& name, bool wants_json) {
  const Endpoint node = Endpoint::from_environment();
  const api::ModelInfo model = find_model(node, name);
  std::cout << (wants_json ? model_as_json : model_as_text)(model, pools_of(node, model.id));
}

void model_add(const std::string& id, const std::string& source, const std::string& base) {
  const Endpoint node = Endpoint::from_environment();
  if (node.is_own) {
    Sources::from_environment().add({id, source, base}, show_progress());
  } else if (base.empty()) {
    add_model(node, id, source, watch_progress(node, id));
  } else {
    add_adapter(node, id, source, base, watch_progress(node, id));
  }
  const api::ModelInfo model = find_model(node, id);
  std::cout << "Added " << id << "@" << model.revision << ", of the family " << model.family
            << ". Use it with model => '" << id << "'.\n";
  if (is_unchecked(model))
    std::cout << "It is unchecked, so run `ainode model check " << id
              << "` before you rely on it.\n";
}

void model_pull(const std::string& name) {
  const Endpoint node = Endpoint::from_environment();
  if (node.is_own) {
    const Sources sources = Sources::from_environment();
    for (const CatalogueEntry& entry : pooled_models(sources.catalogue.find(name)))
      sources.bring(entry, show_progress());
  } else {
    pull_model(node, name, watch_progress(node, name));
  }
  const api::ModelInfo model = find_model(node, std::string(model_id(name)));
  std::cout << model.id << "@" << model.revision << " is ready.\n";
}

void model_remove(const std::string& id) {
  const Endpoint node = Endpoint::from_environment();
  if (is_there(node)) {
    remove_model(node, id, watch_jobs(node, id));
  } else {
    const Catalogue catalogue = Catalogue::own();
    catalogue.require_added(id);
    // A config that cannot be read needs mending in any case, maybe by this very removal.
    ModelAdminOptions options;
    try {
      options = load_config(std::nullopt).models;
    } catch (const Error& error) {
      std::cerr << "ainode: " << error.what() << '\n';
    }
    options.require_removable(id);
    catalogue.remove(id);
  }
  std::cout << "Removed " << id << ".\n";
}

void model_load(const std::string& name, const std::string& device) {
  const Endpoint node = Endpoint::from_environment();
  load_model(node, name, device, watch_progress(node, name));
  for (const api::PoolStatus& pool : pools_of(node, std::string(model_id(name)))) {
    std::cout << "Pool " << pool.id << " for " << pool.model << " on " << pool.device << " is "
              << pool.state << ".\n";
    if (pool.__isset.message) std::cout << "Note: " << printable(pool.message) << ".\n";
  }
}

void model_unload(const std::string& name) {
  const Endpoint node = Endpoint::from_environment();
  const std::string id = find_model(node, name).id;
  const std::vector<ListedPool> before = pools_of(node, id);
  if (is_there(node)) unload_model(node, id, watch_jobs(node, id));
  if (before.empty()) std::cout << id << " is not loaded.\n";
  int64_t stopped = std::ssize(before);
  for (const api::PoolStatus& pool : pools_of(node, id)) {
    if (uses_model(id, pool.model) || pool.on_demand) continue;
    std::cout << "Pool " << pool.id << " stays, for another classical method that is loaded.\n";
    --stopped;
  }
  if (stopped > 0) std::cout << formatted("Unloaded {}: {}.\n", id, counted(stopped, "pool"));
}

}  // namespace ainode
