#pragma once

#include "ainode/cli/charts/chart.h"
#include "ainode/cli/files/call.h"

namespace ainode {

// Of the first `most` series that have a forecast in the table `result`, which `call` made.
std::vector<Chart> load_charts(const Database& database, const InputTable& input, Call call,
                               int most);

}  // namespace ainode
