// The worker of the pool that all classical methods share. It links no libtorch, so it starts in
// milliseconds and holds a few megabytes.

#include <malloc.h>

#include "ainode/common/base/units.h"
#include "ainode/common/model_info/classical.h"
#include "ainode/common/os/machine.h"
#include "ainode/worker/classical/classical_model.h"
#include "ainode/worker/worker.h"

namespace ainode {
namespace {

// There are no tensors to count. A fit's arrays are on the heap, and the node keeps them within the
// budget by admitting requests by their Work::state_bytes.
class HeapMemory final : public DeviceMemory {
 public:
  explicit HeapMemory(int threads) : threads_(threads) {
    // By default each thread keeps the largest arrays that it has ever had.
    mallopt(M_MMAP_THRESHOLD, kMiB);
    mallopt(M_TRIM_THRESHOLD, kMiB);
  }

  int64_t live_bytes() const override { return 0; }
  int64_t take_peak_bytes() override { return 0; }
  void set_limit_bytes(int64_t /*limit*/, int64_t /*host_bytes*/) override {}
  void begin_batches() override {}
  void synchronize() override {}
  int64_t measure_overhead_bytes() override { return overhead_bytes_; }
  void stand_aside(const std::function<void()>& wait) override { wait(); }
  // For code that is paged in later, and for each thread's stack and unreturned heap.
  int64_t margin_bytes(int64_t /*budget_bytes*/) const override {
    return (8 + 2 * threads_) * kMiB;
  }
  int64_t held_bytes() const override { return resident_memory().current_bytes; }
  int64_t most_held_bytes() const override { return resident_memory().peak_bytes; }

 private:
  const int threads_;
  const int64_t overhead_bytes_ = resident_memory().current_bytes;
};

WorkerSetup set_up(const message::Load& /*load*/, int threads) {
  static HeapMemory memory(threads);
  // The warm-up times the first method, in whose tokens the others' effort is counted.
  const auto spec = std::make_shared<ClassicalSpec>(ClassicalSpec::kMethods.front().name);
  return {memory, spec, [=](const std::function<void()>& /*on_progress*/, RankLink& /*link*/) {
            return make_classical_model(*spec, threads);
          }};
}

}  // namespace
}  // namespace ainode

int main(int /*argc*/, char** argv) { ainode::run_worker(argv[0], ainode::set_up); }
