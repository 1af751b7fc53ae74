#pragma once

#include <future>

#include "ainode/common/base/error.h"

namespace ainode {

// Like future.get(), but it throws a copy of the failure. An exception that two threads share is
// counted inside libstdc++, where ThreadSanitizer cannot see it.
template <typename Value>
decltype(auto) result_of(const std::shared_future<Value>& future) try {
  return future.get();
} catch (const std::exception& failure) {
  throw as_error(failure);
}

}  // namespace ainode
