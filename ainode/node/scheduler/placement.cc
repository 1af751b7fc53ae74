#include "ainode/node/scheduler/placement.h"

#include <algorithm>
#include <tuple>

namespace ainode {
namespace {

// A pool idle for this long gives way even where the newcomer could make do with less.
constexpr double kStaleSeconds = 30;
// A helper idle for this long is not merely between two rounds of its job.
constexpr double kIdleHelperSeconds = 1;

double seconds_until_it_may_leave(const EvictablePool& other) {
  const double stay_seconds = other.idle_seconds ? std::max(1.0, 2 * other.start_seconds)
                                                 : std::max(3.0, 8 * other.start_seconds);
  return stay_seconds - other.ready_seconds;
}

Placement place_on(const DeviceOffer& offer) {
  std::vector<EvictablePool> evictable = offer.evictable;
  std::ranges::stable_sort(evictable, std::greater(), [](const EvictablePool& other) {
    return std::tuple(other.is_leaving, other.is_helper, other.idle_seconds, other.ready_seconds);
  });
  Placement placement;
  int64_t bytes = offer.free_bytes;
  for (const EvictablePool& other : evictable) {
    const bool is_spare = other.is_helper || other.is_unused();
    if (bytes >= (is_spare ? offer.wanted_bytes : offer.least_bytes)) break;
    const double wait_seconds = seconds_until_it_may_leave(other);
    if (other.is_leaving || other.is_helper || wait_seconds <= 0) {
      placement.must_leave.push_back(other.pool);
      bytes += other.budget_bytes;
    } else {
      placement.retry_seconds =
          std::min(wait_seconds, placement.retry_seconds.value_or(wait_seconds));
    }
  }
  // No pool is evicted unless that makes enough room.
  if (bytes < offer.least_bytes) return {.retry_seconds = placement.retry_seconds};
  if (placement.must_leave.empty()) return {.budget_bytes = std::min(bytes, offer.wanted_bytes)};
  return {.must_leave = placement.must_leave};
}

// Helpers come and go, so they do not decide which device is the emptiest.
int64_t free_bytes_without_helpers(const DeviceOffer& offer) {
  int64_t bytes = offer.free_bytes;
  for (const EvictablePool& other : offer.evictable)
    bytes += other.is_helper ? other.budget_bytes : 0;
  return bytes;
}

}  // namespace

bool EvictablePool::is_unused() const {
  return is_leaving || idle_seconds >= (is_helper ? kIdleHelperSeconds : kStaleSeconds);
}

int64_t DeviceOffer::most_bytes() const {
  int64_t bytes = free_bytes;
  for (const EvictablePool& other : evictable) bytes += other.budget_bytes;
  return bytes;
}

std::optional<Placement> place_pool(std::span<const DeviceOffer> offers) {
  const auto merit = [&](const Placement& placement) {
    const DeviceOffer& offer = offers[placement.offer];
    return std::tuple(!placement.retry_seconds, offer.is_gpu, placement.budget_bytes,
                      free_bytes_without_helpers(offer));
  };
  std::optional<Placement> best;
  for (size_t i = 0; i < offers.size(); ++i) {
    if (offers[i].most_bytes() < offers[i].least_bytes) continue;
    Placement placement = place_on(offers[i]);
    placement.offer = i;
    if (!best || merit(placement) > merit(*best)) best = std::move(placement);
  }
  return best;
}

}  // namespace ainode
