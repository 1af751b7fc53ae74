#include "ainode/node/iotdb/model_ids.h"

#include <algorithm>
#include <array>

#include "ainode/common/base/text.h"
#include "ainode/node/registry/built_in.h"

namespace ainode::iotdb {
namespace {

std::vector<BuiltInId> make_ids() {
  std::vector<BuiltInId> ids = {
      {"arima", "arima"},
      {"holtwinters", "ets"},
      {"exponential_smoothing", "ets"},
      {"naive_forecaster", "naive"},
      {"stl_forecaster", "stl"},
      {"timer_xl", "timer"},
      {"sundial", "sundial"},
      {"chronos2", "chronos-2"},
  };
  for (const CatalogueEntry& model : built_in_models()) {
    if (std::ranges::count(ids, model.id, &BuiltInId::model) > 0) continue;
    std::string id = model.id;
    std::ranges::replace_if(id, [](char letter) { return letter == '-' || letter == '.'; }, '_');
    ids.push_back({id, model.id});
  }
  return ids;
}

}  // namespace

const std::vector<BuiltInId>& built_in_ids() {
  static const std::vector<BuiltInId> ids = make_ids();
  return ids;
}

std::vector<std::string> ids_in_iotdb(const std::string& model) {
  std::vector<std::string> ids;
  for (const BuiltInId& built_in : built_in_ids()) {
    if (built_in.model == model) ids.push_back(built_in.id);
  }
  return ids.empty() ? std::vector{model} : ids;
}

bool is_lacking(std::string_view id) {
  constexpr std::array<std::string_view, 6> kLacking = {"gaussian_hmm", "gmm_hmm", "stray",
                                                        "moirai2",      "toto",    "moment"};
  return std::ranges::count(kLacking, id) > 0;
}

std::map<std::string, std::string> built_in_folders(const std::string& models_dir) {
  std::map<std::string, std::string> folders;
  if (models_dir.empty()) return folders;
  for (const BuiltInId& built_in : built_in_ids())
    folders.emplace(built_in.model, formatted("{}/builtin/{}", models_dir, built_in.id));
  return folders;
}

}  // namespace ainode::iotdb
