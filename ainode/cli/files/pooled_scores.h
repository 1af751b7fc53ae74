#pragma once

#include "ainode/cli/files/model_runs.h"

namespace ainode {

// Evaluates one model, tells the user of its series' statuses, and adds its scores to the table
// `scores` under the number `run`. Run 0 creates that table.
void score_run(const Database& database, const InputTable& input, const ModelRun& model,
               size_t run);

// Pools the scores of many series into one line for each model, as the table `result`.
//
// The table `scores` has the columns of ainode.evaluate, with `run` and `name` for the model, and
// `place` for the number of the series. Only series that every model scored count, so that the
// lines can be compared, and a note tells of the others. Throws an Error if there is no such
// series. With `has_levels`, each level of a hierarchy has rows of its own.
void pool_scores(const Database& database, bool has_levels);

}  // namespace ainode
