#pragma once

#include <future>

#include "ainode/common/base/error.h"

namespace ainode {

// The value, or else its failure as an Error of the caller's own. An exception that two threads
// share is counted inside libstdc++, where ThreadSanitizer cannot see it.
template <typename Value>
decltype(auto) result_of(const std::shared_future<Value>& future) try {
  return future.get();
} catch (const std::exception& failure) {
  throw as_error(failure);
}

}  // namespace ainode
