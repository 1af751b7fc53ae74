#include "ainode/cli/files/model_runs.h"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <set>

#include "ainode/common/base/model_name.h"
#include "ainode/common/base/table.h"

namespace ainode {
namespace {

constexpr std::string_view kBaseline = "seasonal-naive";

bool is_baseline(std::string_view model) {
  const auto is_naive = [](std::string_view id) { return id == kBaseline || id == "naive"; };
  return std::ranges::all_of(model_ids(model), is_naive);
}

// Those of `models` that have no use for the call's covariates and groups, if another one has.
std::set<std::string> find_unaided(const Database& database, const InputTable& input,
                                   const std::vector<std::string>& models) {
  if (models.size() == 1 || input.further_cols.empty()) return {};
  std::set<std::string, std::less<>> plain;
  for (const auto& row : database.table("SELECT id FROM ainode.models() WHERE NOT covariates"))
    plain.insert(row[0]);
  const auto is_plain = [&](std::string_view id) { return plain.contains(id); };
  std::set<std::string> unaided;
  for (const std::string& model : models) {
    if (std::ranges::all_of(model_ids(model), is_plain)) unaided.insert(model);
  }
  return unaided.size() < models.size() ? unaided : std::set<std::string>();
}

}  // namespace

std::string ModelRun::name_in_sql() const {
  return formatted("replace({}, ',', '+')", call.model_in_sql());
}

std::vector<ModelRun> plan_runs(const Database& database, const InputTable& input,
                                const FileOptions& options, std::string_view function,
                                bool wants_baseline) {
  const std::string listed = options.argument("model").value_or("");
  std::vector<std::string> models;
  for (const std::string_view name : split(listed, ','))
    std::ranges::replace(models.emplace_back(trim(name)), '+', ',');
  const size_t named = models.size();
  const bool adds_baseline =
      wants_baseline && std::ranges::none_of(models, [](const std::string& model) {
        return model_id(model) == kBaseline && model.find(',') == std::string::npos;
      });
  const bool is_only_baselines = std::ranges::all_of(models, is_baseline);
  const std::set<std::string> unaided = find_unaided(database, input, models);
  if (adds_baseline) models.emplace_back(kBaseline);
  const auto repeats = std::count(models.begin() + 1, models.end(), kBaseline);

  std::vector<ModelRun> runs;
  for (const std::string& model : models) {
    Call call(input, options);
    model.empty() ? call.unset({"model"}) : call.set("model", model);
    if (is_baseline(model) || unaided.contains(model))
      call.unset({"future_covariate_cols", "past_covariate_cols", "group_cols"});
    // The season stays, since it is the scale of MASE too.
    if (runs.size() == named || (is_baseline(model) && !is_only_baselines)) call.keep_only_season();
    // A misspelt last model should not cost the time of the first.
    if (named > 1) database.execute("FROM " + call.sql(function, "FROM input LIMIT 0"));
    const std::string prefix = formatted("with {}, ", join(model_ids(model), "+"));
    runs.push_back({std::move(call), std::ssize(models) - repeats > 1 ? prefix : "",
                    !runs.empty() && model == kBaseline});
  }
  return runs;
}

void print_scores(const Database& database, const std::string& query, size_t first_score) {
  const std::vector<std::string> names = database.columns_of(query);
  auto rows = database.table(query);
  for (size_t column = first_score; column < names.size(); ++column) {
    double largest = 0;
    for (const auto& row : rows)
      largest = std::max(largest, std::abs(parse_number(row[column]).value_or(0)));
    for (auto& row : rows) {
      if (const auto number = parse_number(row[column]))
        row[column] = format_to_step(*number, largest / 1000);
    }
  }
  rows.insert(rows.begin(), names);
  std::cout << format_table(rows, 1);
}

}  // namespace ainode
