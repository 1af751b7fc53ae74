#include "ainode/common/base/memory_budget.h"

namespace ainode {

int64_t MemoryBudget::Place::ask_locked(Claim claim) {
  constexpr std::chrono::seconds kLapse(2);
  const Clock::time_point now = Clock::now();
  std::list<Waiter>& line = budget_.line_;
  if (!waiter_) waiter_ = line.emplace(line.end());
  **waiter_ = {claim.bytes, now};

  int64_t ahead_bytes = 0;
  for (auto ahead = line.begin(); ahead != *waiter_; ++ahead) {
    if (now - ahead->asked_at < kLapse) ahead_bytes += ahead->bytes;
  }
  const int64_t unheld_bytes = budget_.limit_bytes_ - budget_.held_bytes_;
  const int64_t free_bytes = unheld_bytes - budget_.reserve_bytes() - ahead_bytes;
  if (free_bytes >= claim.bytes) return free_bytes;
  const bool fits_reserve =
      claim.is_light && claim.bytes <= unheld_bytes + budget_.overdraft_bytes_;
  // Light claims may never all be gone, so the head of the line does not wait for them.
  const bool is_alone = ahead_bytes == 0 && budget_.held_bytes_ <= budget_.reserve_bytes();
  return fits_reserve || is_alone ? claim.bytes : 0;
}

int64_t MemoryBudget::Place::ask(Claim claim) {
  const std::scoped_lock lock(budget_.mutex_);
  return ask_locked(claim);
}

MemoryBudget::Hold MemoryBudget::Place::try_hold(Claim claim) {
  {
    const std::scoped_lock lock(budget_.mutex_);
    if (ask_locked(claim) < claim.bytes) return {nullptr, Release{0}};
    budget_.held_bytes_ += claim.bytes;
    if (!claim.is_light) {
      budget_.overdraft_bytes_ = std::max<int64_t>(
          budget_.held_bytes_ + budget_.reserve_bytes() - budget_.limit_bytes_, 0);
    }
  }
  leave();
  return {&budget_, Release{claim.bytes}};
}

void MemoryBudget::Place::leave() {
  if (!waiter_) return;
  const std::scoped_lock lock(budget_.mutex_);
  budget_.line_.erase(*waiter_);
  waiter_.reset();
}

MemoryBudget::Hold MemoryBudget::hold(int64_t bytes) {
  add(bytes);
  return {this, Release{bytes}};
}

void MemoryBudget::add(int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  held_bytes_ += bytes;
}

int64_t MemoryBudget::held_bytes() const {
  const std::scoped_lock lock(mutex_);
  return held_bytes_;
}

int64_t MemoryBudget::free_bytes() const {
  const std::scoped_lock lock(mutex_);
  return limit_bytes_ + overdraft_bytes_ - held_bytes_;
}

}  // namespace ainode
