#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "ainode/common/base/text.h"

namespace ainode {

// The codes of NodeError in thrift/ainode.thrift.
enum class ErrorCode : uint8_t {
  kInvalidArgument,
  kUnknownModel,
  kUnknownJob,
  kBadSeries,
  kUnavailable,
  kResourceExhausted,
  kDeadlineExceeded,
  kCancelled,
  kUnauthenticated,
  kPermissionDenied,
  kInternal,
};

std::string_view name_of(ErrorCode code);
// The inverse of name_of. An unknown name, as from a later release, gives kInternal.
ErrorCode error_code_named(std::string_view name);

// A failure that input or the surroundings can cause. Its message gives the cause and the remedy.
class Error : public std::exception {
 public:
  Error(ErrorCode code, const std::string& message)
      : code_(code), message_(std::make_shared<const std::string>(message)) {}
  ErrorCode code() const { return code_; }
  const char* what() const noexcept override { return message_ ? message_->c_str() : ""; }

 private:
  ErrorCode code_;
  // Copies cross threads, and ThreadSanitizer cannot see how std::runtime_error shares its own.
  std::shared_ptr<const std::string> message_;
};

// Ends a remedy that names a setting. A node reads its config once, so editing it is not enough.
inline constexpr std::string_view kInTheConfig =
    " in the node's config, then restart the node (`ainode stop`)";

template <typename... Arguments>
[[noreturn]] void fail(ErrorCode code, std::format_string<const Arguments&...> pattern,
                       const Arguments&... arguments) {
  throw Error(code, formatted(pattern, arguments...));
}

template <typename... Arguments>
[[noreturn]] void fail_invalid(std::format_string<const Arguments&...> pattern,
                               const Arguments&... arguments) {
  fail(ErrorCode::kInvalidArgument, pattern, arguments...);
}

// Throws kUnavailable with "`action`: " and the text of errno.
[[noreturn]] void fail_errno(std::string_view action);

// `failure` itself if it is an Error, and otherwise a kInternal one.
Error as_error(const std::exception& failure);

[[noreturn]] void assertion_failed(const char* condition, const char* file, int line);

}  // namespace ainode

// For bugs only; no input may reach a failing one. It stays on in release builds.
#define AINODE_ASSERT(condition) \
  ((condition) ? void() : ::ainode::assertion_failed(#condition, __FILE__, __LINE__))
