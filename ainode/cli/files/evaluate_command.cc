#include "ainode/cli/files/commands.h"
#include "ainode/cli/files/model_runs.h"
#include "ainode/cli/files/pooled_scores.h"
#include "ainode/cli/files/session.h"
#include "ainode/common/base/error.h"

namespace ainode {
namespace {

// Adds the table `scored` to the table `scores`. Its series come in the order of their keys, and
// its columns go by position, since a key can displace one.
void keep_scores(const Database& database, const InputTable& input, size_t run,
                 const std::vector<std::string>& score_names, const ModelRun& model) {
  std::vector<std::string> columns;
  columns.reserve(score_names.size());
  for (const std::string& name : score_names) {
    columns.push_back(
        formatted("#{} AS {}", input.id_cols.size() + columns.size() + 1, sql_name(name)));
  }
  columns.push_back(
      formatted("{} AS grouped_by, {} AS depth",
                input.grouping_sets.empty() ? "''" : input.result_column("grouped_by"),
                input.depth_in_hierarchy()));
  database.execute(
      formatted("{} SELECT {} AS run, row_number() OVER () AS place, (SELECT {} FROM scored) AS "
                "name, {} FROM scored",
                run == 0 ? "CREATE TABLE scores AS" : "INSERT INTO scores", run,
                model.name_in_sql(), join(columns)));
}

}  // namespace

void evaluate_file(const FileOptions& options) {
  const OutputFile output(options.output.value_or("-"), options.path);
  const Database database;
  const InputTable input = begin_session(database, options);

  const std::vector<ModelRun> runs =
      plan_runs(database, input, options, "evaluate", /*wants_baseline=*/true);
  Call keyless(input, options);
  keyless.unset({"id_cols", "group_cols", "grouping_sets", "reconcile"});
  const std::vector<std::string> score_names =
      database.columns_of("FROM " + keyless.sql("evaluate"));
  for (size_t i = 0; i < runs.size(); ++i) {
    database.execute("CREATE OR REPLACE TABLE scored AS FROM " + runs[i].call.sql("evaluate"));
    keep_scores(database, input, i, score_names, runs[i]);
    if (!runs[i].is_silent) report_statuses(database, "scored", input, runs[i].prefix);
  }
  const bool has_levels = !input.grouping_sets.empty();
  pool_scores(database, has_levels);
  if (database.table("FROM result").empty())
    fail(ErrorCode::kBadSeries, "no series could be scored");
  const bool is_terminal = shows_on_terminal(options);
  if (is_terminal) print_scores(database, "FROM result", has_levels ? 4 : 3);
  if (options.output || !is_terminal)
    output.write_table(database, "result", options.guards_formulas);
}

}  // namespace ainode
