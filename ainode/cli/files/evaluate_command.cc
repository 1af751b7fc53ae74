#include "ainode/cli/files/commands.h"
#include "ainode/cli/files/model_runs.h"
#include "ainode/cli/files/pooled_scores.h"
#include "ainode/cli/files/session.h"

namespace ainode {

void evaluate_file(const FileOptions& options) {
  const OutputFile output(options.output.value_or("-"), options.path);
  const Database database;
  const InputTable input = begin_session(database, options);

  const std::vector<ModelRun> runs =
      plan_runs(database, input, options, "evaluate", /*wants_baseline=*/true);
  for (size_t i = 0; i < runs.size(); ++i) score_run(database, input, runs[i], i);
  const bool has_levels = !input.grouping_sets.empty();
  pool_scores(database, has_levels);
  const bool is_terminal = shows_on_terminal(options);
  if (is_terminal) print_scores(database, "FROM result", has_levels ? 4 : 3);
  if (options.output || !is_terminal)
    output.write_table(database, "result", options.guards_formulas);
}

}  // namespace ainode
