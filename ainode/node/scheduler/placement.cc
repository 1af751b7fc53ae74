#include "ainode/node/scheduler/placement.h"

#include <algorithm>
#include <tuple>

namespace ainode {
namespace {

// A tenant idle for this long gives way even where the newcomer could make do with less.
constexpr double kStaleSeconds = 30;

double seconds_until_it_may_leave(const Tenant& tenant) {
  const double stay_seconds = tenant.idle_seconds ? std::max(1.0, 2 * tenant.start_seconds)
                                                  : std::max(3.0, 8 * tenant.start_seconds);
  return stay_seconds - tenant.ready_seconds;
}

Placement place_on(const Site& site) {
  std::vector<Tenant> tenants = site.tenants;
  std::ranges::stable_sort(tenants, std::greater(), [](const Tenant& tenant) {
    return std::tuple(tenant.is_leaving, tenant.idle_seconds, tenant.ready_seconds);
  });
  Placement placement;
  int64_t bytes = site.free_bytes;
  for (const Tenant& tenant : tenants) {
    const bool is_spare = tenant.is_leaving || tenant.idle_seconds >= kStaleSeconds;
    if (bytes >= (is_spare ? site.wanted_bytes : site.least_bytes)) break;
    const double wait_seconds = seconds_until_it_may_leave(tenant);
    if (tenant.is_leaving || wait_seconds <= 0) {
      placement.must_leave.push_back(tenant.pool);
      bytes += tenant.budget_bytes;
    } else {
      placement.retry_seconds =
          std::min(wait_seconds, placement.retry_seconds.value_or(wait_seconds));
    }
  }
  // None leaves in vain.
  if (bytes < site.least_bytes) return {.retry_seconds = placement.retry_seconds};
  if (placement.must_leave.empty()) return {.budget_bytes = std::min(bytes, site.wanted_bytes)};
  return {.must_leave = placement.must_leave};
}

}  // namespace

int64_t Site::most_bytes() const {
  int64_t bytes = free_bytes;
  for (const Tenant& tenant : tenants) bytes += tenant.budget_bytes;
  return bytes;
}

std::optional<Placement> place_pool(std::span<const Site> sites) {
  const auto merit = [&](const Placement& placement) {
    const Site& site = sites[placement.site];
    return std::tuple(!placement.retry_seconds, site.is_gpu, placement.budget_bytes,
                      site.free_bytes);
  };
  std::optional<Placement> best;
  for (size_t i = 0; i < sites.size(); ++i) {
    if (sites[i].most_bytes() < sites[i].least_bytes) continue;
    Placement placement = place_on(sites[i]);
    placement.site = i;
    if (!best || merit(placement) > merit(*best)) best = std::move(placement);
  }
  return best;
}

}  // namespace ainode
