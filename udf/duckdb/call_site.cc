#include "udf/duckdb/call_site.h"

#include <atomic>
#include <map>
#include <ranges>

namespace ainode::duck {
namespace {

constexpr std::string_view kScansFirst =
    "DuckDB planned to read a call's results before its source, as it may if the source is a "
    "recursive CTE; put the source in a table first";

struct SiteRegistry {
  std::mutex mutex;
  std::map<int64_t, std::weak_ptr<CallSite>> by_number;
};

// Never destroyed: DuckDB's threads may still be running when the process exits.
SiteRegistry& sites() {
  static auto* const all = new SiteRegistry();
  return *all;
}

}  // namespace

int64_t CallSite::next_number() {
  static std::atomic<int64_t> last = 0;
  return ++last;
}

std::shared_ptr<CallSite> CallSite::bind(int64_t number, const CallSettings& settings) {
  const std::scoped_lock lock(sites().mutex);
  std::erase_if(sites().by_number, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<CallSite> site = sites().by_number[number].lock();
  if (site) {
    // DuckDB binds again when it copies a plan.
    const std::scoped_lock marking(site->mutex_);
    site->is_copied_ = true;
  } else {
    sites().by_number[number] = site = std::make_shared<CallSite>(settings);
  }
  return site;
}

std::shared_ptr<CallSite> CallSite::find(int64_t number) {
  const std::scoped_lock lock(sites().mutex);
  std::shared_ptr<CallSite> site = sites().by_number[number].lock();
  if (!site) fail_invalid("{}", kRunsTwice);
  return site;
}

std::optional<std::string> CallSite::watch(std::string_view source) {
  const std::scoped_lock lock(sites().mutex);
  for (const auto& [number, held] : sites().by_number | std::views::reverse) {
    const std::shared_ptr<CallSite> site = held.lock();
    if (!site) continue;
    const std::scoped_lock reading(site->mutex_);
    const std::shared_ptr<CallProgress> progress = site->progress_.lock();
    if (progress && site->settings_.source == source) return progress->watch();
  }
  return std::nullopt;
}

std::shared_ptr<OpenCall> CallSite::current() {
  const std::scoped_lock lock(mutex_);
  return begun();
}

std::shared_ptr<OpenCall> CallSite::submitting() {
  const std::scoped_lock lock(mutex_);
  // Reading first is harmless if a filter has left nothing to submit. Otherwise DuckDB has swapped
  // the sides of the join, and these series would silently get no rows.
  if (was_read_first_) fail_invalid("{}", is_copied_ ? kRunsTwice : kScansFirst);
  is_submitting_ = true;
  return begun();
}

std::shared_ptr<OpenCall> CallSite::take() {
  const std::scoped_lock lock(mutex_);
  was_read_first_ = !std::exchange(is_submitting_, false);
  std::shared_ptr<OpenCall> call = std::move(begun());
  has_run_ = true;
  return call;
}

std::shared_ptr<OpenCall>& CallSite::begun() {
  if (current_) return current_;
  // The copies of a plan have one number, so one of them may have taken the series of another.
  if (has_run_ && is_copied_) fail_invalid("{}", kRunsTwice);
  const auto progress = std::make_shared<CallProgress>();
  progress_ = progress;
  current_ = std::make_shared<OpenCall>(settings_, has_run_ ? Clock::now() : start_, progress);
  return current_;
}

}  // namespace ainode::duck
