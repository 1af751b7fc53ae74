#pragma once

#include <chrono>

namespace ainode {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::milliseconds;
using Seconds = std::chrono::duration<double>;

inline double seconds_since(Clock::time_point start) {
  return Seconds(Clock::now() - start).count();
}

inline Clock::time_point seconds_from_now(double seconds) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(Seconds(seconds));
}

// The wait until `deadline` as poll(2) takes it: rounded up, not negative, and within an int.
inline int poll_timeout_ms(Clock::time_point deadline) {
  constexpr Milliseconds kLongest(3'600'000);
  const Clock::time_point now = Clock::now();
  if (deadline <= now) return 0;
  if (deadline - now > kLongest) return kLongest.count();
  return static_cast<int>(std::chrono::ceil<Milliseconds>(deadline - now).count());
}

}  // namespace ainode
