#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include "ainode/common/base/clock.h"
#include "ainode/common/base/units.h"

namespace ainode {

// A limit on memory, from which callers reserve bytes before they allocate them. Thread-safe.
//
// Large claims are served in the order in which they were first made, so that a stream of smaller
// ones cannot starve them. They leave an eighth of the limit to light claims, which skip that line:
// an interactive call gets through however much bulk work is waiting.
class MemoryBudget {
  struct Waiter {
    int64_t bytes = 0;
    Clock::time_point asked_at;
  };

 public:
  struct Release {
    int64_t bytes;
    void operator()(MemoryBudget* budget) const { budget->add(-bytes); }
  };
  // A reservation, which returns its bytes when it is destroyed. The budget must outlive it.
  using Hold = std::unique_ptr<MemoryBudget, Release>;

  // A request for memory. A light claim is a small one, which need not wait in line.
  struct Claim {
    int64_t bytes = 0;
    bool is_light = false;
  };

  // One caller's place in the line of waiting claims. A place that has not asked for two seconds is
  // skipped, since its client may be gone. Not thread-safe. The budget outlives it.
  class Place {
   public:
    explicit Place(MemoryBudget& budget) : budget_(budget) {}
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place() { leave(); }

    // Joins or stays in the line. Returns how many bytes could be taken now: at least the claim's,
    // or else 0.
    int64_t ask(Claim claim);
    // Takes the bytes and leaves the line, or returns null and stays in it.
    Hold try_hold(Claim claim);
    void leave();

   private:
    int64_t ask_locked(Claim claim);

    MemoryBudget& budget_;
    std::optional<std::list<Waiter>::iterator> waiter_;
  };

  explicit MemoryBudget(int64_t limit_bytes) : limit_bytes_(limit_bytes) {}

  // The largest claim that is ever granted. Under a very small limit it is granted alone.
  static int64_t most_bytes(int64_t limit_bytes) {
    return std::max(limit_bytes - limit_bytes / 8, 32 * kMiB);
  }
  int64_t most_bytes() const { return most_bytes(limit_bytes_); }
  // The largest claim that should be called light.
  int64_t light_bytes() const { return std::min(limit_bytes_ / 16, 4 * kMiB); }

  // Reserves memory that is in use already, even if that passes the limit.
  Hold hold(int64_t bytes);

  int64_t held_bytes() const;
  // What is left for claims that do not wait in line. Negative once the limit is passed.
  int64_t free_bytes() const;
  // The same without the part that is kept for light claims.
  int64_t spare_bytes() const { return limit_bytes_ - reserve_bytes() - held_bytes(); }
  // Whether what is held besides `own_bytes` could all be light claims.
  bool is_alone(int64_t own_bytes) const { return held_bytes() - own_bytes <= reserve_bytes(); }

 private:
  int64_t reserve_bytes() const { return limit_bytes_ / 8; }
  void add(int64_t bytes);

  const int64_t limit_bytes_;

  mutable std::mutex mutex_;
  // Guarded by mutex_.
  int64_t held_bytes_ = 0;
  // How far the last large claim reached into the reserve. Light claims get that much more.
  int64_t overdraft_bytes_ = 0;
  std::list<Waiter> line_;
};

}  // namespace ainode
