#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace ainode {

// Counts the bytes that are held against a limit. Thread-safe.
class Room {
 public:
  struct Release {
    int64_t bytes;
    void operator()(Room* room) const { room->held_bytes_ -= bytes; }
  };
  // Gives its bytes back when it goes. The room outlives it.
  using Hold = std::unique_ptr<Room, Release>;

  explicit Room(int64_t limit_bytes) : limit_bytes_(limit_bytes) {}

  // May pass the limit: ask free_bytes first.
  Hold hold(int64_t bytes) {
    held_bytes_ += bytes;
    return {this, Release{bytes}};
  }

  int64_t held_bytes() const { return held_bytes_; }
  int64_t free_bytes() const { return limit_bytes_ - held_bytes_; }

 private:
  const int64_t limit_bytes_;
  std::atomic<int64_t> held_bytes_ = 0;
};

}  // namespace ainode
