#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

// Where a pool that nobody configured goes, and which others of its kind give way to it.
namespace ainode {

struct Tenant {
  int pool = 0;
  int64_t budget_bytes = 0;
  // How long it took to become ready, and how long ago that was. Both are 0 until then.
  double start_seconds = 0;
  double ready_seconds = 0;
  // Absent while its model has work.
  std::optional<double> idle_seconds;
  bool is_leaving = false;
};

// One device, as the new pool sees it.
struct Site {
  bool is_gpu = false;
  int64_t free_bytes = 0;
  int64_t least_bytes = 0;
  int64_t wanted_bytes = 0;
  std::vector<Tenant> tenants;

  // With every tenant gone.
  int64_t most_bytes() const;
};

struct Placement {
  size_t site = 0;
  // Set if the pool can start now. Otherwise ask again when a tenant has left or come to rest, or
  // after `retry_seconds`.
  std::optional<int64_t> budget_bytes;
  std::vector<int> must_leave;
  std::optional<double> retry_seconds;
};

// Nothing if no site could ever hold the pool. A tenant stays for a multiple of its start-up time,
// so two models that do not fit together neither thrash nor keep each other out.
std::optional<Placement> place_pool(std::span<const Site> sites);

}  // namespace ainode
