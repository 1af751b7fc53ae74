#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ainode/cli/files/call.h"

namespace ainode {

// One of the models that a command compares, and its call.
struct ModelRun {
  Call call;
  // What its notes begin with. Empty if there is no other model to tell it from.
  std::string prefix;
  // It is a baseline whose notes would repeat those of the first run.
  bool is_silent = false;

  // SQL for its name, as an aggregate over its results: a+b for an average.
  std::string name_in_sql() const;
};

// A run of `function` for each model in --model, and with `wants_baseline` one of seasonal naive
// too. Where some models take the covariates and groups, the others run without them. Throws an
// Error for a call that the node would refuse.
std::vector<ModelRun> plan_runs(const Database& database, const InputTable& input,
                                const FileOptions& options, std::string_view function,
                                bool wants_baseline);

// Prints the rows of `query` for people. The columns from `first_score` on are rounded.
void print_scores(const Database& database, const std::string& query, size_t first_score);

}  // namespace ainode
