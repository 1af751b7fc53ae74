#pragma once

#include <span>

#include "udf/common/hierarchy/part.h"

// The checks that need all series of a hierarchy at one cut-off. Each refuses the windows that fail
// it, or with `fails_on_error` throws an Error.
namespace ainode::udf {

// If more series have ended at one time than are still going, they have not all closed. A row has
// a wrong date, or the input is stale, and zeros would be a wrong forecast.
void refuse_a_common_end(std::span<const Part> parts, bool fails_on_error);

// Only series with the same steps can be added. Returns a window that has those of most series, or
// null if none has a forecast.
const api::SeriesResult* keep_to_one_grid(std::span<const Part> parts, bool fails_on_error);

}  // namespace ainode::udf
