#include <c10/core/CPUAllocator.h>
#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <limits>

#include "ainode/base/error.h"
#include "ainode/base/units.h"
#include "ainode/compute/device_memory.h"

namespace ainode {
namespace {

class CountingAllocator final : public c10::Allocator, public DeviceMemory {
 public:
  static CountingAllocator& instance() {
    // Never destroyed: libtorch frees tensors during exit.
    static auto* const allocator = new CountingAllocator();
    return *allocator;
  }

  c10::DataPtr allocate(size_t bytes) override {
    if (bytes == 0) return {nullptr, nullptr, release, c10::DeviceType::CPU};
    // Aligned by hand, because the scraps that memalign splits off keep freed blocks from merging.
    const auto size = static_cast<int64_t>(bytes + kAlignment);
    const int64_t live = live_bytes_ += size;
    auto* block = static_cast<char*>(live <= limit_bytes_ ? std::malloc(size) : nullptr);
    if (block == nullptr) {
      live_bytes_ -= size;
      fail(ErrorCode::kResourceExhausted, "no room for a tensor of ", format_bytes(size),
           " beside ", format_bytes(live - size), " in use");
    }
    int64_t peak = peak_bytes_;
    while (live > peak && !peak_bytes_.compare_exchange_weak(peak, live)) {
    }

    char* data = block + kAlignment - reinterpret_cast<uintptr_t>(block) % kAlignment;
    *header_of(data) = {block, size};
    return {data, data, release, c10::DeviceType::CPU};
  }

  c10::DeleterFnPtr raw_deleter() const override { return release; }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

  int64_t live_bytes() const override { return live_bytes_; }
  int64_t take_peak_bytes() override { return peak_bytes_.exchange(live_bytes_); }
  void set_limit_bytes(int64_t limit) override { limit_bytes_ = limit; }
  void trim() override { malloc_trim(0); }

 private:
  static constexpr size_t kAlignment = 64;
  // It fits before the data, since malloc aligns to 16 bytes.
  struct Header {
    void* block;
    int64_t size;
  };

  CountingAllocator() {
    // Reuse freed blocks: fresh pages for every tensor would cost a fault each.
    mallopt(M_MMAP_THRESHOLD, 32 * kMiB);
    mallopt(M_TRIM_THRESHOLD, 256 * kMiB);
    c10::SetCPUAllocator(this, /*priority=*/1);
  }

  static Header* header_of(void* data) { return static_cast<Header*>(data) - 1; }

  static void release(void* data) {
    if (data == nullptr) return;
    instance().live_bytes_ -= header_of(data)->size;
    std::free(header_of(data)->block);
  }

  std::atomic<int64_t> live_bytes_ = 0;
  std::atomic<int64_t> peak_bytes_ = 0;
  std::atomic<int64_t> limit_bytes_ = std::numeric_limits<int64_t>::max();
};

}  // namespace

DeviceMemory& counted_cpu_memory() { return CountingAllocator::instance(); }

}  // namespace ainode
