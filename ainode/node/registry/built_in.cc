#include "ainode/node/registry/built_in.h"

#include <algorithm>

#include "ainode/common/base/error.h"
#include "ainode/common/model_info/chronos.h"
#include "ainode/common/model_info/classical.h"
#include "ainode/common/model_info/timer.h"
#include "ainode/common/model_info/timesfm.h"

namespace ainode {
namespace {

using Kind = CatalogueEntry::Kind;

constexpr const char* kLicence = "apache-2.0";

CatalogueEntry pinned(std::string id, std::string repository, std::string revision,
                      std::string_view family, int64_t context_limit, ModelFile config,
                      ModelFile weights) {
  const ModelTraits traits{std::string(family), Output::kQuantiles, context_limit,
                           family == Chronos2Spec::kFamily, weights.size_bytes};
  config.name = kConfigFile;
  weights.name = kWeightsFile;
  return {std::move(id),
          Kind::kHub,
          std::move(repository),
          std::move(revision),
          kLicence,
          traits,
          {std::move(config), std::move(weights)}};
}

CatalogueEntry unpinned(std::string_view family, std::string repository, Output output,
                        int64_t weight_bytes) {
  return {std::string(family),
          Kind::kHub,
          std::move(repository),
          "main",
          kLicence,
          {std::string(family), output, DecoderSpec::kContextLimit, false, weight_bytes}};
}

std::vector<CatalogueEntry> make_models() {
  constexpr std::string_view kBolt = ChronosBoltSpec::kFamily;
  std::vector<CatalogueEntry> models = {
      pinned("chronos-2", "amazon/chronos-2", "915ec4364a8c2ad819c5cbfaf17fb092943969b0",
             Chronos2Spec::kFamily, 8192,
             {"", 1067, "ef1143bfdc9c0376d9a056eefca46cb4b1ec3d0ffacd541ff56feb40fb708031"},
             {"", 477930472, "ddcda3c7508bf2528087723e98a20707cc04b7f370ae275a9fd88078ddba4f42"}),
      pinned("chronos-bolt-tiny", "amazon/chronos-bolt-tiny",
             "b2a474ce261ca45f27a2113e01fc731cf34f9095", kBolt, 2048,
             {"", 1120, "278f0086733031635fb1c861cb01c1bad6477420c7fcb19381a2993e335785e0"},
             {"", 34622352, "75068728d376d2bec670379eeef4bfb4d24c0cfe24d957451f8d19b447030a32"}),
      pinned("chronos-bolt-mini", "amazon/chronos-bolt-mini",
             "45d786f01ea3f5a3aa89da750b4ffc276122e111", kBolt, 2048,
             {"", 1120, "4299e93f30bb8d99d8f7dbaa39a1dfc6bf827ae67d4ef4c0b6ba4ca3df514980"},
             {"", 84956096, "1a1a4297f132b808c5c7da24e3cce549d519c01ff5c2661fcad404baba018f24"}),
      pinned("chronos-bolt-small", "amazon/chronos-bolt-small",
             "a910a04544e1ca518777f0ebc30f0ca2a0ea08bb", kBolt, 2048,
             {"", 1121, "9ca0ebbe049ccebacb0546361e8aa728f0cf104cd18d1838d78d296aa317bd21"},
             {"", 190888824, "06a6a19bbe74bc10a9cd193bd4bf2bf638ae07f7e0d51653ae7ab8ea968a21dd"}),
      pinned("chronos-bolt-base", "amazon/chronos-bolt-base",
             "64e60f42d25e2774fb7b95e1f6ea8d9999d6dcd3", kBolt, 2048,
             {"", 1123, "46f7e7e695569f67b06178faa4f236c281392945aa2d1bdf844442e57155530b"},
             {"", 821203576, "31f875483a3215bc6880a0837ea608a13ce55f88ad90538c3cdd0b29aeb60b36"}),
      pinned("timesfm-2.5", "google/timesfm-2.5-200m-pytorch",
             "1d952420fba87f3c6dee4f240de0f1a0fbc790e3", TimesFmSpec::kFamily, 16'256,
             {"", 475, "cd3315b760d5cc7e278d7afdf41b897031ced888fc6c115bd9b3ac0ea2c47408"},
             {"", 925181104, "2f776efe6245e42b24bc4153ffdf61810140210e4bd3b01fb21f7aa779ab6ce8"}),
      unpinned(TimerSpec::kFamily, "thuml/timer-base-84m", Output::kPoint, 336'568'320),
      unpinned(SundialSpec::kFamily, "thuml/sundial-base-128m", Output::kSamples, 513'318'720),
  };
  // Raise a revision when its forecasts change.
  for (const ClassicalSpec::Method& method : ClassicalSpec::kMethods) {
    models.push_back({std::string(method.name), Kind::kClassical, "", "1", kLicence,
                      ModelTraits::of(ClassicalSpec(method.name))});
  }
  for (const std::string_view name : {kNaive, kSeasonalNaive}) {
    models.push_back({std::string(name),
                      Kind::kBaseline,
                      "",
                      "1",
                      kLicence,
                      {std::string(name), Output::kNormal, kBaselineContext}});
  }
  return models;
}

}  // namespace

const std::vector<CatalogueEntry>& built_in_models() {
  static const std::vector<CatalogueEntry> models = make_models();
  return models;
}

const CatalogueEntry* find_built_in(std::string_view id) {
  const auto found = std::ranges::find(built_in_models(), id, &CatalogueEntry::id);
  return found == built_in_models().end() ? nullptr : &*found;
}

const CatalogueEntry& built_in_model(std::string_view id) {
  const CatalogueEntry* model = find_built_in(id);
  AINODE_ASSERT(model != nullptr);
  return *model;
}

}  // namespace ainode
