#include "ainode/cli/files/pooled_scores.h"

#include "ainode/cli/files/notes.h"
#include "ainode/cli/files/session.h"
#include "ainode/common/base/error.h"

namespace ainode {
namespace {

void note_what_is_left_out(const Database& database) {
  const std::vector<std::string> counts = database.table(R"(
    SELECT count(*), count(*) FILTER (fewest = 0), count(*) FILTER (fewest BETWEEN 1 AND most - 1)
    FROM (SELECT min(windows) AS fewest, max(windows) AS most FROM scores GROUP BY place))")[0];
  if (counts[1] != "0" && counts[1] != counts[0]) {
    note(formatted("the scores leave out {} of {} series, which not every model could score",
                   counts[1], counts[0]));
  }
  if (counts[2] != "0") {
    note(
        formatted("in {} series some models scored fewer windows than others; ask for fewer "
                  "--windows to compare like with like",
                  counts[2]));
  }
}

}  // namespace

// The series come in the order of their keys, and the columns go by position, since a key can
// displace one.
void score_run(const Database& database, const InputTable& input, const ModelRun& model,
               size_t run) {
  database.execute("CREATE OR REPLACE TABLE scored AS FROM " + model.call.sql("evaluate"));
  Call keyless = model.call;
  keyless.unset({"id_cols", "group_cols", "grouping_sets", "reconcile"});
  std::vector<std::string> columns = database.columns_of("FROM " + keyless.sql("evaluate"));
  for (size_t i = 0; i < columns.size(); ++i)
    columns[i] = formatted("#{} AS {}", input.id_cols.size() + i + 1, sql_name(columns[i]));
  columns.push_back(
      formatted("{} AS grouped_by, {} AS depth",
                input.grouping_sets.empty() ? "''" : input.result_column("grouped_by"),
                input.depth_in_hierarchy()));
  database.execute(
      formatted("{} SELECT {} AS run, row_number() OVER () AS place, (SELECT {} FROM scored) AS "
                "name, {} FROM scored",
                run == 0 ? "CREATE TABLE scores AS" : "INSERT INTO scores", run,
                model.name_in_sql(), join(columns)));
  if (!model.is_silent) report_statuses(database, "scored", input, model.prefix);
}

void pool_scores(const Database& database, bool has_levels) {
  note_what_is_left_out(database);
  // Sums are taken in units of the largest error, and means by weight, so that none overflows. A
  // series' own sum is NULL if it is too large for a double, but its ratio to the others is known.
  database.execute(R"(
    CREATE MACRO finite(x) AS if(isfinite(x), x, NULL);
    CREATE TABLE result AS
    WITH compared AS (FROM scores QUALIFY min(points) OVER (PARTITION BY place) > 0),
    scaled AS (
      SELECT *, coalesce(nullif(max(rmse) OVER each_run, 0), 1) AS unit, points / sum(points) OVER each_run AS weight,
        mae / unit * points AS error, coalesce(sum_abs_actual / unit, error / wape) AS size,
        coalesce(sum_quantile_loss / unit, wql * size) AS loss
      FROM compared WINDOW each_run AS (PARTITION BY run, grouped_by))
    SELECT any_value(name) AS model, '(' || grouped_by || ')' AS grouped_by, count(*) AS series, sum(points)::BIGINT AS points, finite(favg(mase)) AS mase,
      finite(fsum(loss) FILTER (size >= 0) / fsum(size) FILTER (loss >= 0)) AS wql, finite(fsum(error) FILTER (size >= 0) / fsum(size)) AS wape,
      fsum(mae * weight) AS mae, max(unit) * sqrt(fsum(pow(rmse / unit, 2) * weight)) AS rmse, fsum(bias * weight) AS bias,
      fsum(coverage * points) / sum(points) FILTER (coverage >= 0) AS coverage, finite(favg(mape)) AS mape,
      fsum(mean_bias * weight) AS mean_bias, finite(favg(rmsse)) AS rmsse
    FROM scaled GROUP BY run, scaled.grouped_by ORDER BY any_value(depth), scaled.grouped_by, run)");
  if (!has_levels) database.execute("ALTER TABLE result DROP grouped_by");
  if (database.table("FROM result").empty())
    fail(ErrorCode::kBadSeries, "no series could be scored");
}

}  // namespace ainode
