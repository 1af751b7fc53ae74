#include "udf/common/results.h"

#include "ainode/client/job_stream.h"
#include "ainode/common/base/packed.h"

namespace ainode::udf {
namespace {

// Returns whether the type holds all of the result's steps.
bool store_times(const TimeType& type, api::SeriesResult& result) {
  // Returns whether the time is still set.
  const auto store = [&](bool is_set, int64_t& time) {
    const std::optional<int64_t> stored = is_set ? type.to_stored(time) : std::nullopt;
    time = stored.value_or(0);
    return stored.has_value();
  };
  api::Summary& summary = result.summary;
  result.__isset.cutoff = store(result.__isset.cutoff, result.cutoff);
  summary.__isset.first_time = store(summary.__isset.first_time, summary.first_time);
  summary.__isset.last_time = store(summary.__isset.last_time, summary.last_time);
  std::vector<int64_t> times = unpack<int64_t>(result.times, "times");
  for (int64_t& time : times) {
    if (!store(true, time)) return false;
  }
  result.times = pack(times);
  return true;
}

}  // namespace

void add_for_host(api::SeriesResult result, const TimeType& type, std::string_view time_col,
                  const api::JobOptions& options, std::vector<api::SeriesResult>& results) {
  const int64_t index = result.index;
  std::vector<api::SeriesResult> parts = std::move(result.windows);
  if (parts.empty()) parts.push_back(std::move(result));
  for (api::SeriesResult& part : parts) {
    if (!store_times(type, part)) {
      api::SeriesResult refused;
      if (part.__isset.cutoff) refused.__set_cutoff(part.cutoff);
      refused.status = "too_large";
      refused.message = formatted(
          "the type of time_col '{}' cannot hold the forecast's times; cast it to a wider one",
          time_col);
      if (fails_on_error(options)) fail(ErrorCode::kBadSeries, "{}", refused.message);
      part = std::move(refused);
    }
    part.index = index;
    results.push_back(std::move(part));
  }
}

}  // namespace ainode::udf
