#pragma once

#include <memory>
#include <optional>

#include "ainode/common/channel/rank_link.h"
#include "ainode/worker/backends/backend.h"

namespace ainode {

// A linear layer of a split model, whose inputs are divided among the ranks. `own` has this rank's
// columns of the weight, and every rank gets the same sum of all their results. It
// takes just this rank's inputs, or else all of them, of which `own` reads those from `first_input`
// to `end_input`.
std::unique_ptr<Linear> summed_over_ranks(std::unique_ptr<Linear> own, RankLink& link,
                                          int64_t first_input = 0,
                                          std::optional<int64_t> end_input = std::nullopt);

}  // namespace ainode
