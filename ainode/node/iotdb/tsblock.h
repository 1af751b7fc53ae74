#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ainode/forecasting/series/series.h"

// IoTDB's table in memory, as its DataNodes serialize it.
namespace ainode::iotdb {

struct TsBlock {
  std::vector<int64_t> times;
  // Text and bytes are categories. All else is numbers, with NaN for NULL.
  std::vector<Covariate> columns;
};

// Throws an Error if `bytes` are no TsBlock, or would take more than `most_bytes` of memory, as a
// few can that repeat one value. `on_allocate` is told before each allocation, and may throw.
TsBlock read_tsblock(std::string_view bytes, int64_t most_bytes,
                     const std::function<void(int64_t bytes)>& on_allocate);

// One DOUBLE column. The times are zeros, which a DataNode overwrites in place.
std::string write_tsblock(std::span<const double> values);

}  // namespace ainode::iotdb
