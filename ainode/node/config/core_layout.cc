#include "ainode/node/config/core_layout.h"

#include <algorithm>
#include <set>

#include "ainode/common/base/units.h"

namespace ainode {
namespace {

// So few threads are left to one worker, wherever their cores lie.
constexpr int64_t kFewThreads = 8;
// The average group has at least this many, since a lone query runs on one group only.
constexpr int64_t kLeastThreads = 4;

int64_t count_distinct(const std::vector<PhysicalCore>& cores, int PhysicalCore::* field) {
  std::set<int> values;
  for (const PhysicalCore& core : cores) values.insert(core.*field);
  return std::ssize(values);
}

// Shares out `total` among `lists` in proportion to their sizes, and gives each at least 1.
std::vector<int64_t> apportion(int64_t total, const std::vector<std::vector<PhysicalCore>>& lists) {
  std::vector<int64_t> shares(lists.size(), 1);
  for (int64_t given = std::ssize(lists); given < total; ++given) {
    size_t neediest = 0;
    for (size_t i = 1; i < lists.size(); ++i) {
      if (std::ssize(lists[i]) * shares[neediest] > std::ssize(lists[neediest]) * shares[i])
        neediest = i;
    }
    ++shares[neediest];
  }
  return shares;
}

}  // namespace

CoreLayout::CoreLayout(std::vector<PhysicalCore> cores, int64_t quota)
    : core_count_(std::ssize(cores)), threads_(std::min(core_count_, quota)) {
  // A hypervisor often presents every core or two as a socket, which says nothing of the host.
  if (core_count_ < kFewThreads * count_distinct(cores, &PhysicalCore::socket)) {
    for (PhysicalCore& core : cores) core.socket = 0;
    std::ranges::sort(cores);
  }
  for (PhysicalCore& core : cores) {
    if (domains_.empty() || domains_.back()[0].socket != core.socket ||
        domains_.back()[0].numa_node != core.numa_node)
      domains_.emplace_back();
    domains_.back().push_back(std::move(core));
  }
}

int64_t CoreLayout::groups_for(const Domain& domain) const {
  const int64_t fewest = divide_up(std::ssize(domain) * threads_, core_count_ * kMostThreads);
  // A few more groups are better, if each then has whole caches or an equal share of one cache.
  const int64_t caches = count_distinct(domain, &PhysicalCore::cache);
  for (int64_t count = fewest; count < 2 * fewest; ++count) {
    if (caches % count == 0 || count % caches == 0) return count;
  }
  return fewest;
}

std::vector<int64_t> CoreLayout::group_counts() const {
  if (threads_ <= kFewThreads) return {1};
  int64_t best = 0;
  for (const Domain& domain : domains_) best += groups_for(domain);
  std::vector<int64_t> counts;
  const int64_t domains = std::ssize(domains_);
  for (int64_t count = std::min(best, threads_ / kLeastThreads); count >= 1; --count) {
    // Any other count would give groups of quite different sizes.
    if (count == best || count % domains == 0 || domains % count == 0) counts.push_back(count);
  }
  return counts;
}

std::vector<CoreGroup> CoreLayout::divide(int64_t count) const {
  std::vector<std::vector<PhysicalCore>> members(count);
  const int64_t domains = std::ssize(domains_);
  const std::vector<int64_t> groups_of_domain = apportion(count, domains_);
  int64_t first = 0;
  for (int64_t i = 0; i < domains; ++i) {
    // With too few groups, neighbouring domains share one.
    if (count < domains) first = i * count / domains;
    const Domain& domain = domains_[i];
    for (int64_t place = 0; place < std::ssize(domain); ++place)
      members[first + place * groups_of_domain[i] / std::ssize(domain)].push_back(domain[place]);
    first += groups_of_domain[i];
  }

  std::vector<CoreGroup> groups(count);
  const std::vector<int64_t> threads = apportion(threads_, members);
  for (int64_t i = 0; i < count; ++i) {
    std::vector<int>& cores = groups[i].cores;
    for (const PhysicalCore& core : members[i])
      cores.insert(cores.end(), core.hyperthreads.begin(), core.hyperthreads.end());
    std::ranges::sort(cores);
    groups[i].threads = threads[i];
  }
  return groups;
}

}  // namespace ainode
