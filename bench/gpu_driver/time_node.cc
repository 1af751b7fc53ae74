#include "ainode/client/job_stream.h"
#include "ainode/common/base/packed.h"
#include "ainode/common/net/serialize.h"
#include "bench/gpu_driver/timing.h"

namespace ainode::bench {
namespace {

using Forecasts = std::vector<std::vector<double>>;

// Hourly, with a timestamp for each value, as a table has them.
std::string serialized(const std::vector<double>& values, size_t number) {
  constexpr int64_t kHour = 3'600'000'000;
  constexpr int64_t kStart = 482'136 * kHour;
  std::vector<int64_t> times(values.size());
  for (size_t i = 0; i < times.size(); ++i) times[i] = kStart + static_cast<int64_t>(i) * kHour;
  api::Series series;
  series.__set_key(std::to_string(number));
  series.__set_times(pack(times));
  series.__set_values(pack(values));
  return serialize(series);
}

// Returns how many there are, and keeps the forecasts of a job's first series.
int64_t take_forecasts(const std::vector<api::SeriesResult>& results, int64_t horizon,
                       Forecasts& forecasts) {
  for (const api::SeriesResult& result : results) {
    if (result.status != "ok" || std::ssize(result.forecast) != 8 * horizon)
      fail(ErrorCode::kInternal, "a series came back as {}: {}", result.status, result.message);
    if (result.index < std::ssize(forecasts))
      forecasts[result.index] = unpack<double>(result.forecast, "forecast");
  }
  return std::ssize(results);
}

// Each call opens a connection and a job, as a query does.
void run_lone(const std::string& series, const api::JobOptions& options, Meter& meter,
              Forecasts& forecasts) {
  while (!meter.is_over()) {
    const auto stream = JobStream::open(Endpoint::from_environment(), options);
    stream->add_serialized(series);
    stream->end_input();
    while (!stream->is_done())
      meter.count(take_forecasts(stream->poll(seconds_from_now(1)), options.horizon, forecasts));
  }
}

void run_bulk(const std::vector<std::string>& series, const api::JobOptions& options, Meter& meter,
              Forecasts& forecasts) {
  // Beyond this the client would keep them in a file.
  constexpr int64_t kMostUnansweredBytes = 15 * kMiB;
  const auto stream = JobStream::open(Endpoint::from_environment(), options);
  while (!meter.is_over() || std::ranges::count(forecasts, std::vector<double>()) > 0) {
    while (stream->unanswered_bytes() < kMostUnansweredBytes &&
           stream->added() - stream->answered() < std::ssize(series))
      stream->add_serialized(series[stream->added() % series.size()]);
    meter.count(take_forecasts(stream->poll(seconds_from_now(0.002)), options.horizon, forecasts));
  }
}

}  // namespace

json time_node(const json& request) {
  json measured;
  for (const json& description : request.at("workloads")) {
    const Workload workload(description);
    std::vector<std::string> series;
    series.reserve(workload.series.size());
    for (const std::vector<double>& values : workload.series)
      series.push_back(serialized(values, series.size()));
    api::JobOptions options;
    options.__set_model(request.at("model"));
    options.__set_horizon(workload.horizon);
    Forecasts forecasts(workload.compared_series());
    Meter meter(workload.seconds);
    workload.is_lone() ? run_lone(series[0], options, meter, forecasts)
                       : run_bulk(series, options, meter, forecasts);
    measured[workload.name] = {{"series_per_second", meter.series_per_second()},
                               {"milliseconds", meter.median_milliseconds()},
                               {"forecasts", forecasts}};
  }
  return measured;
}

}  // namespace ainode::bench
