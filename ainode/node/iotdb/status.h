#pragma once

#include <cstdint>

#include "ainode/common/base/error.h"

namespace ainode::iotdb {

// Of IoTDB's TSStatusCode.
enum class Code : int16_t {
  kSuccess = 200,
  kNotTheLeader = 400,
  kStartRejected = 1002,
  kAnotherAiNode = 1501,
  kModelExists = 1503,
  kNoSuchModel = 1504,
  kCreateFailed = 1505,
  kModelIsBuiltIn = 1506,
  kDropFailed = 1507,
  kNoSuchDevice = 1508,
  kLoadFailed = 1509,
  kUnloadFailed = 1510,
  kInternal = 1599,
};

// An Error for which IoTDB has a code of its own. Any other gets that of its statement.
class StatusError : public Error {
 public:
  template <typename... Arguments>
  explicit StatusError(Code status, std::format_string<const Arguments&...> pattern,
                       const Arguments&... arguments)
      : Error(ErrorCode::kInvalidArgument, formatted(pattern, arguments...)), status_(status) {}
  Code status() const { return status_; }

 private:
  Code status_;
};

}  // namespace ainode::iotdb
