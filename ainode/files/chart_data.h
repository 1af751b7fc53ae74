#pragma once

#include "ainode/files/call.h"
#include "ainode/files/chart.h"

namespace ainode {

// Of the first `most` series that have a forecast in the table `result`, which `call` made.
std::vector<Chart> load_charts(const Database& database, const InputTable& input, Call call,
                               int most);

}  // namespace ainode
