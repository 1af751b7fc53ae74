#include "ainode/common/base/error.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace ainode {
namespace {

constexpr std::array<std::string_view, 11> kCodeNames = {
    "invalid_argument", "unknown_model",      "unknown_job",       "bad_series",
    "unavailable",      "resource_exhausted", "deadline_exceeded", "cancelled",
    "unauthenticated",  "permission_denied",  "internal"};

}  // namespace

std::string_view name_of(ErrorCode code) { return kCodeNames.at(static_cast<size_t>(code)); }

ErrorCode error_code_named(std::string_view name) {
  const auto* found = std::ranges::find(kCodeNames, name);
  if (found == kCodeNames.end()) return ErrorCode::kInternal;
  return static_cast<ErrorCode>(found - kCodeNames.begin());
}

void fail_errno(std::string_view action) {
  fail(ErrorCode::kUnavailable, "{}: {}", action, std::generic_category().message(errno));
}

Error as_error(const std::exception& failure) {
  if (const auto* error = dynamic_cast<const Error*>(&failure)) return *error;
  return {ErrorCode::kInternal, failure.what()};
}

void assertion_failed(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: bug in ainode: %s does not hold\n", file, line, condition);
  std::abort();
}

}  // namespace ainode
