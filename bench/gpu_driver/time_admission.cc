#include "ainode/common/base/units.h"
#include "ainode/node/scheduler/pool_scheduler.h"
#include "bench/gpu_driver/timing.h"

namespace ainode::bench {

json time_admission(const json& request) {
  const int64_t max_running = request.at("max_running");
  const int64_t jobs = request.at("jobs");
  PoolScheduler scheduler({.work_bytes = 64 * kGiB,
                           .max_running = max_running,
                           .max_batch_tokens = 1'000'000,
                           .message_bytes = kGiB,
                           .max_batches_in_flight = 2},
                          {.bytes_per_token = 16 * kKiB});
  WaitingQueue waiting;
  RequestId next = 0;
  Meter meter(request.at("seconds"));
  while (!meter.is_over()) {
    for (; waiting.size() < 2 * max_running; ++next)
      waiting.push({next, next % jobs, {.first_pass = {.tokens = 37, .rows = 1}}});
    scheduler.activate(waiting, /*may_refuse=*/true);
    if (scheduler.plan_batch().empty()) scheduler.batch_done();
    meter.count(std::ssize(scheduler.take_finished()));
  }
  return {{"microseconds", 1e6 / meter.series_per_second()}};
}

}  // namespace ainode::bench
