#include "ainode/cli/model_text.h"

#include <algorithm>
#include <cmath>

#include "ainode/common/base/table.h"
#include "ainode/common/base/text.h"
#include "ainode/common/base/units.h"

namespace ainode {
namespace {

std::string size_of(const api::ModelInfo& model) {
  return model.size_bytes > 0 ? format_bytes(model.size_bytes) : "";
}

// The first download of a built-in model with no fixed revision reads its model card.
bool awaits_model_card(const api::ModelInfo& model) {
  return model.built_in && model.revision == "main" && model.licence.empty();
}

std::string licence_of(const api::ModelInfo& model) {
  if (!model.__isset.family || !model.licence.empty()) return model.licence;
  return awaits_model_card(model) ? "not read yet" : "not stated";
}

std::string describe_output(const api::ModelInfo& model) {
  if (!model.quantiles.empty()) {
    return formatted("{} quantiles, from {:.12g} to {:.12g}", model.quantiles.size(),
                     model.quantiles.front(), model.quantiles.back());
  }
  if (model.output == "point") return "a point forecast, with no interval";
  if (model.output == "counts") return "a distribution of counts";
  return model.output == "normal" ? "a normal distribution" : model.output;
}

std::string describe_pools(const api::ModelInfo& model, const std::vector<ListedPool>& pools) {
  if (pools.empty()) {
    return model.state == "absent" || model.__isset.min_context
               ? formatted(
                     "\nIt has no pool. `ainode model load {}` starts one, and measures its "
                     "profile.\n",
                     model.id)
               : "";
  }
  std::vector<std::vector<std::string>> rows = {
      {"POOL", "DEVICE", "STATE", "BUDGET", "WEIGHTS", "BYTES/TOKEN", "TOKENS/S", "TOKENS/STEP"}};
  for (const api::PoolStatus& pool : pools) {
    rows.push_back({std::to_string(pool.id), pool.device, pool.state,
                    format_bytes(pool.budget_bytes), format_bytes(pool.weight_bytes),
                    std::to_string(pool.bytes_per_token),
                    std::to_string(std::llround(pool.tokens_per_second)),
                    std::to_string(pool.max_step_tokens)});
  }
  return "\n" + format_table(rows, /*first_number_column=*/3);
}

}  // namespace

std::string models_as_text(const std::vector<api::ModelInfo>& models) {
  std::vector<std::vector<std::string>> rows = {{"MODEL", "FAMILY", "REVISION", "STATE", "OUTPUT",
                                                 "COVARIATES", "LICENCE", "CAUTION", "SIZE",
                                                 "CONTEXT"}};
  std::string notes;
  for (const api::ModelInfo& model : models) {
    rows.push_back({model.id, model.family, model.revision.substr(0, 7), model.state, model.output,
                    model.covariates ? "yes" : "", shorten(licence_of(model), 24),
                    is_unchecked(model) ? "unchecked" : "", size_of(model),
                    model.__isset.max_context ? std::to_string(model.max_context) : ""});
    // The notes of unchecked models are all alike, so one line below stands for them.
    if (model.__isset.note && (!is_unchecked(model) || model.state == "damaged"))
      notes += formatted("{}: {}\n", model.id, printable(model.note));
  }
  if (std::ranges::any_of(models, is_unchecked)) {
    notes +=
        "unchecked: Never compared with its maker's package on the published weights. Run `ainode "
        "model check ID` before you rely on it.\n";
  }
  if (std::ranges::any_of(models, awaits_model_card))
    notes += "not read yet: The first download reads the licence from the model card.\n";
  return format_table(rows, /*first_number_column=*/8) + (notes.empty() ? "" : "\n" + notes);
}

std::string model_as_text(const api::ModelInfo& model, const std::vector<ListedPool>& pools) {
  const bool is_known = model.__isset.family;
  std::vector<std::vector<std::string>> rows = {
      {"Model", model.id + (model.built_in ? " (built in)" : "")},
      {"State", model.state},
      {"Family", model.family},
      {"Revision", model.revision},
      {"Source", model.source},
      {"Licence",
       licence_of(model) +
           (awaits_model_card(model) ? "; the first download reads it from the model card" : "")},
      {"Size", size_of(model)},
      {"Output", describe_output(model)},
      {"History",
       is_known
           ? formatted("{}{} steps",
                       model.min_context > 1 ? formatted("{} to ", model.min_context) : "up to ",
                       model.max_context)
           : ""},
      {"One pass",
       model.__isset.steps_per_pass ? formatted("{} steps ahead", model.steps_per_pass) : ""},
      {"Covariates", model.covariates ? "yes" : "no"},
      {"Options", join(model.options)},
      {"Note", model.note}};
  std::erase_if(rows, [](const std::vector<std::string>& row) { return row.back().empty(); });
  return format_table(rows) + describe_pools(model, pools);
}

std::string model_as_json(const api::ModelInfo& model, const std::vector<ListedPool>& pools) {
  Json json = as_json({row_of(model)}).front();
  json["min_context"] = model.__isset.min_context ? Json(model.min_context) : Json();
  json["steps_per_pass"] = model.__isset.steps_per_pass ? Json(model.steps_per_pass) : Json();
  json["quantiles"] = model.__isset.quantiles ? Json(model.quantiles) : Json();
  json["options"] = model.__isset.options ? Json(model.options) : Json();
  json["pools"] = as_json(rows_of(pools));
  return format_json(json);
}

}  // namespace ainode
