#pragma once

#include <atomic>
#include <future>
#include <thread>

#include "ainode/client/job_stream.h"
#include "tests/support/test_node.h"

namespace ainode::test {

using Results = std::vector<api::SeriesResult>;

// A series in integer time, different for each seed.
api::Series wave(int64_t length, int64_t seed = 0);
api::JobOptions integer_job(int64_t horizon);
api::JobOptions job_for(const std::string& model, int64_t horizon, const std::string& options = "");

// Calls `midway` once, when some results have come and others have not.
Results run(const Endpoint& endpoint, const api::JobOptions& options,
            const std::vector<api::Series>& series, std::function<void()> midway = {});

// Of unequal lengths.
std::vector<api::Series> waves(int64_t count, int64_t longest);
void expect_same_numbers(const Results& actual, const Results& expected);

// A job on a thread of its own, which is closed with its scope.
class BackgroundJob {
 public:
  BackgroundJob(const Endpoint& endpoint, const api::JobOptions& options,
                const std::vector<api::Series>& series);

  int64_t answered() const { return answered_; }
  // Waits for its end, and returns what error_of does.
  std::string outcome() { return ended_.get_future().get(); }

 private:
  std::atomic<int64_t> answered_ = 0;
  std::promise<std::string> ended_;
  std::jthread thread_;
};

}  // namespace ainode::test
