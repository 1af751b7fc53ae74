#pragma once

#include <thrift/protocol/TProtocolDecorator.h>

#include <algorithm>

#include "ainode/common/net/call_memory.h"

namespace ainode {

// A Thrift protocol that stops a small frame from allocating much memory. Thrift sizes a list from
// its header, and an item of one byte takes a hundred in memory. So lists and maps are limited by
// `frame_bytes`, and charged to `room`.
class BoundedInput final : public apache::thrift::protocol::TProtocolDecorator {
 public:
  using Type = apache::thrift::protocol::TType;

  BoundedInput(const std::shared_ptr<TProtocol>& input, int64_t frame_bytes, CallMemory& room)
      : TProtocolDecorator(input),
        room_(room),
        items_left_(std::min(kKiB + frame_bytes / 4, 2 * kMiB)) {}

  uint32_t readListBegin_virt(Type& type, uint32_t& size) override {
    const uint32_t bytes = TProtocolDecorator::readListBegin_virt(type, size);
    take(size);
    return bytes;
  }

  uint32_t readMapBegin_virt(Type& key, Type& value, uint32_t& size) override {
    const uint32_t bytes = TProtocolDecorator::readMapBegin_virt(key, value, size);
    take(size);
    return bytes;
  }

 private:
  static constexpr int64_t kItemBytes = 256;

  void take(int64_t items) {
    items_left_ -= items;
    if (items_left_ < 0)
      throw apache::thrift::protocol::TProtocolException("its lists have too many items");
    room_.take(items * kItemBytes);
  }

  CallMemory& room_;
  int64_t items_left_;
};

}  // namespace ainode
