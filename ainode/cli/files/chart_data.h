#pragma once

#include "ainode/cli/charts/chart.h"
#include "ainode/cli/files/call.h"

namespace ainode {

// A chart for each of the first `most` series that have a forecast in the table `result`. `call` is
// the call that made that table.
std::vector<Chart> load_charts(const Database& database, const InputTable& input, Call call,
                               int most);

}  // namespace ainode
