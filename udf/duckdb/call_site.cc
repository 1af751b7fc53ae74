#include "udf/duckdb/call_site.h"

#include <atomic>
#include <map>
#include <ranges>

namespace ainode::duck {
namespace {

struct SiteRegistry {
  std::mutex mutex;
  std::map<int64_t, std::weak_ptr<CallSite>> by_number;
};

// Never destroyed: DuckDB's threads may still be running when the process exits.
SiteRegistry& sites() {
  static auto* const all = new SiteRegistry();
  return *all;
}

template <typename Held>
std::shared_ptr<Held> require(std::shared_ptr<Held> held) {
  if (held) return held;
  fail_invalid("{}", kRunsTwice);
}

}  // namespace

int64_t CallSite::next_number() {
  static std::atomic<int64_t> last = 0;
  return ++last;
}

std::shared_ptr<CallSite> CallSite::bind(int64_t number, const CallSettings& settings) {
  const std::scoped_lock lock(sites().mutex);
  std::erase_if(sites().by_number, [](const auto& entry) { return entry.second.expired(); });
  // DuckDB binds again when it copies a plan.
  std::shared_ptr<CallSite> site = sites().by_number[number].lock();
  if (!site) sites().by_number[number] = site = std::make_shared<CallSite>(settings);
  return site;
}

std::shared_ptr<CallSite> CallSite::find(int64_t number) {
  const std::scoped_lock lock(sites().mutex);
  return require(sites().by_number[number].lock());
}

std::optional<std::string> CallSite::watch(std::string_view source) {
  const std::scoped_lock lock(sites().mutex);
  for (const auto& [number, held] : sites().by_number | std::views::reverse) {
    const std::shared_ptr<CallSite> site = held.lock();
    if (!site) continue;
    const std::scoped_lock reading(site->mutex_);
    const std::shared_ptr<CallProgress> progress = site->progress_.lock();
    if (progress && site->source_ == source) return progress->watch();
  }
  return std::nullopt;
}

void CallSite::open(std::string connection_zone, std::string source) {
  const std::scoped_lock lock(mutex_);
  const auto progress = std::make_shared<CallProgress>();
  current_ = std::make_shared<OpenCall>(settings_, std::move(connection_zone), progress);
  source_ = std::move(source);
  progress_ = progress;
}

std::shared_ptr<OpenCall> CallSite::current() {
  const std::scoped_lock lock(mutex_);
  return require(current_);
}

std::shared_ptr<OpenCall> CallSite::take() {
  const std::scoped_lock lock(mutex_);
  return require(std::exchange(current_, nullptr));
}

}  // namespace ainode::duck
