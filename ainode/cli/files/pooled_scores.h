#pragma once

#include "ainode/cli/files/database.h"

namespace ainode {

// Pools the scores of many series into one line for each model, as the table `result`.
//
// The table `scores` has the columns of ainode.evaluate, with `run` and `name` for the model, and
// `place` for the number of the series. Only series that every model scored count, so that the
// lines can be compared, and a note tells of the others.
// With `has_levels`, each level of a hierarchy has rows of its own.
void pool_scores(const Database& database, bool has_levels);

}  // namespace ainode
