#include <algorithm>
#include <cmath>
#include <iostream>
#include <set>

#include "ainode/cli/files/call.h"
#include "ainode/cli/files/commands.h"
#include "ainode/cli/files/output_file.h"
#include "ainode/cli/files/pooled_scores.h"
#include "ainode/cli/files/session.h"
#include "ainode/common/base/error.h"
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

void print_table(const Database& database) {
  constexpr size_t kFirstScore = 3;
  auto rows = database.table("FROM result");
  for (size_t column = kFirstScore; column < rows.front().size(); ++column) {
    double largest = 0;
    for (const auto& row : rows)
      largest = std::max(largest, std::abs(parse_number(row[column]).value_or(0)));
    for (auto& row : rows) {
      if (const auto number = parse_number(row[column]))
        row[column] = format_to_step(*number, largest / 1000);
    }
  }
  rows.insert(rows.begin(), database.columns_of("result"));
  std::cout << format_table(rows, 1);
}

// Adds the table `scored` to the table `scores`. Its series come in the order of their keys, and
// its columns go by position, since a key can displace one.
void keep_scores(const Database& database, size_t run, size_t keys,
                 const std::vector<std::string>& score_names) {
  std::vector<std::string> columns;
  columns.reserve(score_names.size());
  for (const std::string& name : score_names) {
    columns.push_back(formatted("#{} AS {}", keys + columns.size() + 1, sql_name(name)));
  }
  database.execute(formatted("{} SELECT {} AS run, row_number() OVER () AS place, {} FROM scored",
                             run == 0 ? "CREATE TABLE scores AS" : "INSERT INTO scores", run,
                             join(columns)));
}

// Reports the statuses and notes in the table `scored`, with the model's name if there are several.
// Those of a baseline after the first run would only repeat them.
void report_run(const Database& database, const InputTable& input,
                const std::vector<std::string>& models, size_t run) {
  if (run > 0 && models[run] == kBaseline) return;
  const auto repeats = std::count(models.begin() + 1, models.end(), kBaseline);
  const std::string prefix = formatted("with {}, ", join(model_ids(models[run]), "+"));
  report_statuses(database, "scored", input, std::ssize(models) - repeats > 1 ? prefix : "");
}

}  // namespace

void evaluate_file(const FileOptions& options) {
  const OutputFile output(options.output.value_or("-"), options.path);
  const Database database;
  prepare_session(database);
  const InputTable input = load_input(database, options);

  // An empty name is the node's default.
  const std::string listed = options.argument("model").value_or("");
  std::vector<std::string> models;
  for (const std::string_view name : split(listed, ','))
    std::ranges::replace(models.emplace_back(trim(name)), '+', ',');
  const bool adds_baseline = std::ranges::none_of(models, [](const std::string& model) {
    return model_id(model) == kBaseline && model.find(',') == std::string::npos;
  });
  const bool is_only_baselines = std::ranges::all_of(models, is_baseline);
  const std::set<std::string> unaided = find_unaided(database, input, models);
  if (adds_baseline) models.emplace_back(kBaseline);
  const auto call_of = [&](const std::string& model, std::string_view source) {
    Call call(input, options);
    model.empty() ? call.unset({"model"}) : call.set("model", model);
    if (is_baseline(model) || unaided.contains(model))
      call.unset({"future_covariate_cols", "past_covariate_cols", "group_cols"});
    // The season stays, since it is the scale of MASE too.
    const bool was_added = adds_baseline && model == kBaseline;
    if (was_added || (is_baseline(model) && !is_only_baselines)) call.keep_only_season();
    return call.sql("evaluate", source);
  };
  // A misspelt last model should not cost the time of the first.
  for (const std::string& model : models) {
    if (models.size() > 2) database.execute("FROM " + call_of(model, "FROM input LIMIT 0"));
  }
  Call keyless(input, options);
  keyless.unset({"id_cols", "group_cols"});
  const std::vector<std::string> score_names =
      database.columns_of("FROM " + keyless.sql("evaluate"));
  for (size_t run = 0; run < models.size(); ++run) {
    database.execute("CREATE OR REPLACE TABLE scored AS FROM " + call_of(models[run], "input"));
    keep_scores(database, run, input.id_cols.size(), score_names);
    report_run(database, input, models, run);
  }
  pool_scores(database);
  if (database.table("FROM result").empty())
    fail(ErrorCode::kBadSeries, "no series could be scored");
  const bool is_terminal = shows_on_terminal(options);
  if (is_terminal) print_table(database);
  if (options.output || !is_terminal)
    output.write_table(database, "result", options.guards_formulas);
}

}  // namespace ainode
