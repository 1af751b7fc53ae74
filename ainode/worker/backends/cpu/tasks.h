#pragma once

#include <ATen/Parallel.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

namespace ainode {

// Calls `body(task, thread)` for each task below `count`, on threads that are numbered from 0 and
// are no more than the tasks.
//
// Each thread starts on an equal run of neighbouring tasks. Every operation numbers its tasks by
// token, so a thread mostly reads what it wrote itself, which is still in its own cache. A thread
// that finishes early takes tasks from the other runs.
void share_tasks(int64_t count, const auto& body) {
  struct alignas(64) Run {
    std::atomic<int64_t> next;
  };
  const int64_t threads = std::min<int64_t>(at::get_num_threads(), count);
  std::vector<Run> runs(threads);
  for (int64_t run = 0; run < threads; ++run) runs[run].next = count * run / threads;
  at::parallel_for(0, threads, 1, [&](int64_t thread, int64_t /*end*/) {
    for (int64_t i = 0; i < threads; ++i) {
      const int64_t run = (thread + i) % threads;
      const int64_t end = count * (run + 1) / threads;
      std::atomic<int64_t>& next = runs[run].next;
      while (next.load(std::memory_order_relaxed) < end) {
        if (const int64_t task = next++; task < end) body(task, thread);
      }
    }
  });
}

}  // namespace ainode
