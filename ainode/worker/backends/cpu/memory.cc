// malloc cannot keep a budget: the gaps in its heap stay resident, and nothing counts them. So each
// weight and cache gets a mapping of its own, and a batch's tensors share one arena, counted up to
// its last.

#include <c10/core/CPUAllocator.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <mutex>

#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"
#include "ainode/common/os/machine.h"
#include "ainode/worker/backends/device.h"

namespace ainode {
namespace {

constexpr int64_t kHugePageBytes = 2 * kMiB;

thread_local int lasting_scopes = 0;

// On huge pages where the system allows, through which weights stream faster. `bytes` are whole
// pages.
char* map_pages(int64_t bytes) {
  void* mapped = mmap(nullptr, bytes + kHugePageBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) {
    fail(ErrorCode::kResourceExhausted, "the system refuses {} of memory", format_bytes(bytes));
  }
  const auto address = reinterpret_cast<intptr_t>(mapped);
  const int64_t skipped = round_up(address, kHugePageBytes) - address;
  char* start = static_cast<char*>(mapped) + skipped;
  if (skipped > 0) munmap(mapped, skipped);
  munmap(start + bytes, kHugePageBytes - skipped);
  madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}

// NOLINTNEXTLINE(misc-multiple-inheritance): both are interfaces, though one has a default.
class CountingAllocator final : public c10::Allocator, public DeviceMemory {
 public:
  static CountingAllocator& instance() {
    // Never destroyed: libtorch frees tensors during exit.
    static auto* const allocator = new CountingAllocator();
    return *allocator;
  }

  c10::DataPtr allocate(size_t bytes) override {
    if (bytes == 0) return {nullptr, nullptr, release, c10::DeviceType::CPU};
    const std::scoped_lock lock(mutex_);
    const auto size = static_cast<int64_t>(bytes);
    char* data = arena_ == nullptr || lasting_scopes > 0 ? map_alone(round_up(size, getpagesize()))
                                                         : place(round_up(size, 64));
    peak_bytes_ = std::max(peak_bytes_, counted_bytes());
    return {data, data, release, c10::DeviceType::CPU};
  }

  c10::DeleterFnPtr raw_deleter() const override { return release; }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

  int64_t live_bytes() const override {
    const std::scoped_lock lock(mutex_);
    return counted_bytes();
  }

  int64_t take_peak_bytes() override {
    const std::scoped_lock lock(mutex_);
    return std::exchange(peak_bytes_, counted_bytes());
  }

  void set_limit_bytes(int64_t limit, int64_t host_bytes) override {
    const std::scoped_lock lock(mutex_);
    limit_bytes_ = limit - host_bytes;
    release_arena_beyond(limit_bytes_ - mapped_bytes_);
  }

  void begin_batches() override {
    const std::scoped_lock lock(mutex_);
    if (arena_ != nullptr) return;
    // The code that packed the weights is done with too.
    release_code_pages();
    arena_bytes_ = round_up(std::min(limit_bytes_, machine_memory_bytes()), kHugePageBytes);
    arena_ = map_pages(arena_bytes_);
  }

  int64_t measure_overhead_bytes() override {
    const std::scoped_lock lock(mutex_);
    release_arena_beyond(0);
    malloc_trim(0);
    return resident_memory().current_bytes - counted_bytes();
  }

  // New shapes read more of libtorch's code, and the heap has gaps.
  int64_t margin_bytes(int64_t budget_bytes) const override {
    return 24 * kMiB + budget_bytes / 50;
  }

  void synchronize() override {}
  void stand_aside(const std::function<void()>& wait) override { wait(); }
  int64_t held_bytes() const override { return resident_memory().current_bytes; }
  int64_t most_held_bytes() const override { return resident_memory().peak_bytes; }

 private:
  CountingAllocator() {
    c10::SetCPUAllocator(this, /*priority=*/1);
    // libtorch reads 50 MiB of itself as it starts, most of it never again.
    release_code_pages();
  }

  int64_t arena_end() const {
    return placed_.empty() ? 0 : placed_.rbegin()->first + placed_.rbegin()->second - arena_;
  }
  int64_t counted_bytes() const { return mapped_bytes_ + arena_end(); }

  [[noreturn]] void refuse(int64_t bytes) const {
    fail(ErrorCode::kResourceExhausted, "no room for a tensor of {} beside {} in use",
         format_bytes(bytes), format_bytes(counted_bytes()));
  }

  char* map_alone(int64_t bytes) {
    if (counted_bytes() + bytes > limit_bytes_) refuse(bytes);
    release_arena_beyond(limit_bytes_ - mapped_bytes_ - bytes);
    char* data = map_pages(bytes);
    mapped_.emplace(data, bytes);
    mapped_bytes_ += bytes;
    return data;
  }

  // In the first gap that fits. Only a dozen tensors are live at a time.
  char* place(int64_t bytes) {
    char* data = arena_;
    for (const auto& [start, size] : placed_) {
      if (start - data >= bytes) break;
      data = start + size;
    }
    const int64_t end = data - arena_ + bytes;
    if (end > arena_bytes_ || mapped_bytes_ + end > limit_bytes_) refuse(bytes);
    placed_.emplace(data, bytes);
    touched_bytes_ = std::max(touched_bytes_, end);
    return data;
  }

  void release_arena_beyond(int64_t bytes) {
    if (bytes >= touched_bytes_) return;
    const int64_t kept = round_up(std::max(bytes, arena_end()), kHugePageBytes);
    if (kept >= touched_bytes_) return;
    madvise(arena_ + kept, round_up(touched_bytes_, kHugePageBytes) - kept, MADV_DONTNEED);
    touched_bytes_ = kept;
  }

  static void release(void* data) {
    CountingAllocator& self = instance();
    const std::scoped_lock lock(self.mutex_);
    self.placed_.erase(static_cast<char*>(data));
    if (const auto mapping = self.mapped_.extract(static_cast<char*>(data))) {
      munmap(data, mapping.mapped());
      self.mapped_bytes_ -= mapping.mapped();
    }
  }

  mutable std::mutex mutex_;
  // Both give a tensor's size by its address.
  std::map<char*, int64_t> mapped_;
  std::map<char*, int64_t> placed_;
  int64_t mapped_bytes_ = 0;
  char* arena_ = nullptr;
  int64_t arena_bytes_ = 0;
  int64_t touched_bytes_ = 0;
  int64_t peak_bytes_ = 0;
  int64_t limit_bytes_ = INT64_MAX;
};

}  // namespace

LastingScope::LastingScope() { ++lasting_scopes; }
LastingScope::~LastingScope() { --lasting_scopes; }

DeviceMemory& counted_cpu_memory() { return CountingAllocator::instance(); }

}  // namespace ainode
