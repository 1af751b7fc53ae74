#include "ainode/registry/catalogue.h"

#include <algorithm>

#include "ainode/base/error.h"

namespace ainode {
namespace {

const std::vector<CatalogueEntry>& built_in_models() {
  static const std::vector<CatalogueEntry> models = {
      {"chronos-2",
       "amazon/chronos-2",
       "915ec4364a8c2ad819c5cbfaf17fb092943969b0",
       {{"config.json", 1067, "ef1143bfdc9c0376d9a056eefca46cb4b1ec3d0ffacd541ff56feb40fb708031"},
        {"model.safetensors", 477930472,
         "ddcda3c7508bf2528087723e98a20707cc04b7f370ae275a9fd88078ddba4f42"}}},
      {"chronos-bolt-tiny",
       "amazon/chronos-bolt-tiny",
       "b2a474ce261ca45f27a2113e01fc731cf34f9095",
       {{"config.json", 1120, "278f0086733031635fb1c861cb01c1bad6477420c7fcb19381a2993e335785e0"},
        {"model.safetensors", 34622352,
         "75068728d376d2bec670379eeef4bfb4d24c0cfe24d957451f8d19b447030a32"}}},
      {"chronos-bolt-mini",
       "amazon/chronos-bolt-mini",
       "45d786f01ea3f5a3aa89da750b4ffc276122e111",
       {{"config.json", 1120, "4299e93f30bb8d99d8f7dbaa39a1dfc6bf827ae67d4ef4c0b6ba4ca3df514980"},
        {"model.safetensors", 84956096,
         "1a1a4297f132b808c5c7da24e3cce549d519c01ff5c2661fcad404baba018f24"}}},
      {"chronos-bolt-small",
       "amazon/chronos-bolt-small",
       "a910a04544e1ca518777f0ebc30f0ca2a0ea08bb",
       {{"config.json", 1121, "9ca0ebbe049ccebacb0546361e8aa728f0cf104cd18d1838d78d296aa317bd21"},
        {"model.safetensors", 190888824,
         "06a6a19bbe74bc10a9cd193bd4bf2bf638ae07f7e0d51653ae7ab8ea968a21dd"}}},
      {"chronos-bolt-base",
       "amazon/chronos-bolt-base",
       "64e60f42d25e2774fb7b95e1f6ea8d9999d6dcd3",
       {{"config.json", 1123, "46f7e7e695569f67b06178faa4f236c281392945aa2d1bdf844442e57155530b"},
        {"model.safetensors", 821203576,
         "31f875483a3215bc6880a0837ea608a13ce55f88ad90538c3cdd0b29aeb60b36"}}},
      {"timesfm-2.5",
       "google/timesfm-2.5-200m-pytorch",
       "1d952420fba87f3c6dee4f240de0f1a0fbc790e3",
       {{"config.json", 475, "cd3315b760d5cc7e278d7afdf41b897031ced888fc6c115bd9b3ac0ea2c47408"},
        {"model.safetensors", 925181104,
         "2f776efe6245e42b24bc4153ffdf61810140210e4bd3b01fb21f7aa779ab6ce8"}}},
      {std::string(kNaive), "", "1"},
      {std::string(kSeasonalNaive), "", "1"},
  };
  return models;
}

}  // namespace

int64_t CatalogueEntry::size_bytes() const {
  int64_t bytes = 0;
  for (const HubFile& file : files) bytes += file.size_bytes;
  return bytes;
}

const CatalogueEntry& find_model(std::string_view name) {
  const std::string_view id = name.substr(0, name.find('@'));
  const std::vector<CatalogueEntry>& models = built_in_models();
  const auto found = std::ranges::find(models, id, &CatalogueEntry::id);
  if (found == models.end()) {
    std::vector<std::string_view> ids;
    ids.reserve(models.size());
    for (const CatalogueEntry& model : models) ids.emplace_back(model.id);
    fail(ErrorCode::kUnknownModel, "unknown model '", name, "'; the nearest is '",
         nearest_name(id, ids), "'. The models are ", join(ids));
  }
  constexpr size_t kShortestRevision = 7;
  if (id != name && name != found->label() &&
      (name.size() <= id.size() + kShortestRevision || !found->label().starts_with(name))) {
    fail(ErrorCode::kUnknownModel, "unknown revision in the model '", name, "'; this node has ",
         found->label());
  }
  return *found;
}

}  // namespace ainode
