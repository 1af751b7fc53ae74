#pragma once

#include "ainode/node/operations/own_past.h"

// The node's part of `grouping_sets`: it gives each result the Basis from which the client sums the
// totals and reconciles them. docs/architecture.md says why the client does that.
namespace ainode {

// Gives each subject's window its Basis.
Task find_bases(const Forecaster& forecaster, Group& group, std::span<const Subject> subjects);

// Adds the history that its windows were forecast from to each member's result. Call it last.
void add_histories(Group& group);

// Of a history, before the earliest cut-off. No model reads much more.
inline constexpr int64_t kMostSummedSteps = 8192;

}  // namespace ainode
