#pragma once

#include "ainode/cli/charts/chart.h"
#include "ainode/cli/files/call.h"

namespace ainode {

// A chart for each of the first `most` series that have a forecast in the table `result`. `call` is
// the call that made that table.
std::vector<Chart> load_charts(const Database& database, const InputTable& input, Call call,
                               int most);

// The same for a result of ainode.explain, with a chart for each of the largest effects. Its band
// is what the covariate adds to the forecast, or takes away.
std::vector<Chart> load_effect_charts(const Database& database, const InputTable& input, Call call,
                                      int most);

// The same for the table `table`, which `call` made with ainode.backtest. Of a long backtest, a
// chart has the latest windows.
std::vector<Chart> load_backtest_charts(const Database& database, const InputTable& input,
                                        Call call, std::string_view table, int most);

// SQL for the Chart::Point::time of a column of times.
std::string chart_time(const InputTable& input, std::string_view column);

// A gap is four usual steps or more, so a weekend or a long month is none. Give `least_step` if the
// points have been thinned out.
std::vector<std::vector<Chart::Point>> split_at_gaps(const std::vector<Chart::Point>& points,
                                                     int64_t least_step = 1);

}  // namespace ainode
