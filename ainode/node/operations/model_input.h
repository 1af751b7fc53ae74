#pragma once

#include <span>
#include <vector>

#include "ainode/common/model_info/request.h"
#include "ainode/forecasting/series/model_view.h"
#include "ainode/node/operations/result.h"
#include "ainode/node/operations/settings.h"

namespace ainode {

// Enough to learn a category's mean from, so that a long series costs no more.
inline constexpr int64_t kMostEncodedRows = 16'384;

// What a model reads of a series: `history`, which is its last steps, and with `reads_covariates`
// those of the same steps and of the horizon. Notes in `result` what is odd about a covariate that
// is known in advance.
Request make_request(const ModelView& view, std::vector<double> history, bool reads_covariates,
                     const JobSettings& settings, WindowResult& result);

// One member's request, as a part of a joint one.
struct JointPart {
  const Request* request = nullptr;
  // The targets of one series share its covariates.
  int64_t series = 0;
};

// One request that has the target of each part, in order, and then each series' covariates. All end
// at the same time. Shorter histories are padded at their start.
Request join_requests(std::span<const JointPart> parts);

}  // namespace ainode
