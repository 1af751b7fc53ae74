#include "tests/support/forecasts.h"

#include <cmath>
#include "ainode/common/base/packed.h"

namespace ainode::test {

api::Series wave(int64_t length, int64_t seed) {
  std::vector<int64_t> times;
  std::vector<double> values;
  for (int64_t time = 0; time < length; ++time) {
    times.push_back(time);
    values.push_back(static_cast<double>(100 * seed) +
                     10 * std::sin(static_cast<double>(time + seed) / 2));
  }
  api::Series series;
  series.__set_times(pack(times));
  series.__set_values(pack(values));
  return series;
}

api::JobOptions integer_job(int64_t horizon) {
  api::JobOptions options;
  options.__set_horizon(horizon);
  options.__set_time_type("integer");
  return options;
}

api::JobOptions job_for(const std::string& model, int64_t horizon, const std::string& options) {
  api::JobOptions job = integer_job(horizon);
  job.__set_model(model);
  job.__set_options(options);
  return job;
}

Results run(const Endpoint& endpoint, const api::JobOptions& options,
            const std::vector<api::Series>& series, std::function<void()> midway) {
  const std::unique_ptr<JobStream> stream = JobStream::open(endpoint, options);
  for (const api::Series& one : series) stream->add(one);
  stream->end_input();
  Results results(series.size());
  while (!stream->is_done()) {
    const Results more = stream->poll(seconds_from_now(0.01));
    for (const api::SeriesResult& result : more) {
      EXPECT_EQ(results.at(result.index).status, "") << "answered twice";
      results.at(result.index) = result;
    }
    if (midway && !more.empty() && !stream->is_done()) std::exchange(midway, {})();
  }
  EXPECT_FALSE(midway);
  return results;
}

std::vector<api::Series> waves(int64_t count, int64_t longest) {
  std::vector<api::Series> series;
  series.reserve(count);
  for (int64_t i = 0; i < count; ++i) series.push_back(wave(longest - i * 37 % (longest / 2), i));
  return series;
}

void expect_same_numbers(const Results& actual, const Results& expected) {
  // A wave's standard deviation is 7.
  constexpr double kTolerance = 7e-4;
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    ASSERT_EQ(actual[i].status, "ok") << actual[i].message;
    for (const auto column :
         {&api::SeriesResult::forecast, &api::SeriesResult::lower, &api::SeriesResult::upper}) {
      ASSERT_THAT(unpack<double>(actual[i].*column, ""),
                  testing::Pointwise(testing::DoubleNear(kTolerance),
                                     unpack<double>(expected[i].*column, "")));
    }
  }
}

BackgroundJob::BackgroundJob(const Endpoint& endpoint, const api::JobOptions& options,
                             const std::vector<api::Series>& series)
    : thread_([=, this](const std::stop_token& stop) {
        const std::string error = error_of([&] {
          const std::unique_ptr<JobStream> stream = JobStream::open(endpoint, options);
          for (const api::Series& one : series) stream->add(one);
          stream->end_input();
          while (!stream->is_done() && !stop.stop_requested()) {
            answered_ += std::ssize(stream->poll(seconds_from_now(0.01)));
          }
        });
        ended_.set_value(error);
      }) {}

}  // namespace ainode::test
