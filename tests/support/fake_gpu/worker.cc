// The real worker with the CUDA backend, computing on the CPU within the memory of a fake GPU.
// FAKE_GPU_FAULT may name one of kFaults.

#include <ATen/Parallel.h>
#include <unistd.h>

#include <map>

#include "ainode/common/base/units.h"
#include "ainode/common/os/machine.h"
#include "ainode/common/os/paths.h"
#include "ainode/worker/backends/cuda/self_check.h"
#include "ainode/worker/models/load.h"
#include "tests/support/fake_gpu/fake_gpu.h"
#include "tests/support/fake_gpu/simulated_accelerator.h"

namespace ainode::test {
namespace {

constexpr int64_t kContextBytes = 400 * kMiB;
const std::map<std::string, GpuFault> kFaults = {{"", GpuFault::kNone},
                                                 {"wrong_norm", GpuFault::kWrongNorm},
                                                 {"crash", GpuFault::kCrash},
                                                 {"idle", GpuFault::kIdle}};

// Unlike a caching allocator it keeps nothing between batches, so another program can take that
// room.
class FakeGpuMemory final : public DeviceMemory {
 public:
  int64_t live_bytes() const override { return tensors_.live_bytes(); }
  int64_t take_peak_bytes() override {
    if (std::filesystem::exists(fake_gpu_fault_file(uuid_))) {
      throw std::runtime_error("an illegal memory access was encountered");
    }
    const int64_t peak_bytes = tensors_.take_peak_bytes();
    most_held_bytes_ = std::max(most_held_bytes_, kContextBytes + peak_bytes);
    return peak_bytes;
  }
  void set_limit_bytes(int64_t limit, int64_t /*host_bytes*/) override {
    take_fake_gpu_bytes(uuid_, getpid(), kContextBytes + live_bytes());
    tensors_.set_limit_bytes(std::min(limit, live_bytes() + fake_gpu_free_bytes(uuid_)), 0);
  }
  void begin_batches() override { tensors_.begin_batches(); }
  int64_t measure_overhead_bytes() override { return kContextBytes; }
  int64_t margin_bytes(int64_t /*budget_bytes*/) const override { return 16 * kMiB; }
  void synchronize() override {}
  void stand_aside(const std::function<void()>& wait) override { wait(); }
  int64_t held_bytes() const override { return kContextBytes + live_bytes(); }
  int64_t most_held_bytes() const override { return most_held_bytes_; }

 private:
  const std::string uuid_ = environment("CUDA_VISIBLE_DEVICES").value();
  DeviceMemory& tensors_ = counted_cpu_memory();
  int64_t most_held_bytes_ = 0;
};

Device open_fake_gpu(DeviceKind /*kind*/, int threads, const GpuOptions& options) {
  static FakeGpuMemory memory;
  at::set_num_threads(threads);
  keep_freed_memory();
  const GpuFault fault = kFaults.at(environment("FAKE_GPU_FAULT").value_or(""));
  const auto accelerator = make_simulated_accelerator(fault);
  // It could not pass the check.
  if (fault == GpuFault::kIdle)
    return {memory, make_cuda_backend(accelerator, OptimisationSet::all())};
  return checked_cuda_device(memory, accelerator, options);
}

}  // namespace
}  // namespace ainode::test

int main(int /*argc*/, char** argv) {
  ainode::run_neural_worker(argv[0], ainode::test::open_fake_gpu);
}
