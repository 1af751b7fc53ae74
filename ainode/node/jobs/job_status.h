#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ainode/common/base/error.h"
#include "ainode/node/registry/sources.h"

namespace ainode {

enum class JobState : uint8_t { kReceived, kQueued, kRunning, kCompleted, kFailed, kCancelled };
std::string_view name_of(JobState state);

// It mirrors its namesake in thrift/ainode.thrift, which explains the fields.
struct JobStatus {
  std::string job_id;
  JobState state = JobState::kReceived;
  std::string model;
  std::optional<Error> error;
  std::optional<Progress> progress;
  std::string operation;
  std::optional<int64_t> queue_position;
  int64_t series = 0;
  int64_t answered = 0;
  double queue_seconds = 0;
  double run_seconds = 0;
  int64_t peak_bytes = 0;
  int64_t opened_at = 0;
  std::string owner;
  // Not on the wire; see JobOptions.
  std::optional<uid_t> user;

  bool has_ended() const { return state >= JobState::kCompleted; }
};

}  // namespace ainode
