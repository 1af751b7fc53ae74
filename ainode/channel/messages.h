#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "ainode/spec/profile.h"
#include "ainode/spec/request.h"

// The node sends Load, and the worker answers Ready or Refused. After that the node sends a Step
// and waits for its StepDone, again and again. Progress may come before any answer.
namespace ainode::message {

// The most bytes of one message.
inline constexpr int64_t kSlotBytes = int64_t{4} << 20;
// What a step's requests may fill of that, each counted with kBytesPerRequest on top of its values.
inline constexpr int64_t kStepPayloadBytes = kSlotBytes - (int64_t{1} << 17);
inline constexpr int64_t kBytesPerRequest = 64;
// The rest holds this many ids, twice.
inline constexpr int64_t kMostRunning = 4096;

struct Load {
  std::string folder;
  std::string log_tag;
  std::vector<int32_t> cores;
  int64_t budget_bytes = 0;
};

struct Ready {
  Profile profile;
  int64_t peak_bytes = 0;
};

// The model cannot be served, and trying again will not help.
struct Refused {
  std::string reason;
};

struct NewRequest {
  RequestId id = 0;
  Request request;
};

struct Step {
  // Requests begun earlier whose state is still wanted. The worker drops all others first.
  std::vector<RequestId> kept;
  // Those of `kept` that are in this pass.
  std::vector<RequestId> continuing;
  std::vector<NewRequest> starting;
};

// The worker is not hung.
struct Progress {};

struct Finished {
  RequestId id = 0;
  Prediction prediction;
};

enum class StepOutcome : uint8_t { kDone, kCancelled, kOutOfMemory };

// Unless the outcome is kDone, no request has advanced and the starting ones are forgotten.
struct StepDone {
  StepOutcome outcome = StepOutcome::kDone;
  std::vector<Finished> finished;
  // All that the worker held at the step's peak.
  int64_t peak_bytes = 0;
};

using Message = std::variant<Load, Ready, Refused, Step, Progress, StepDone>;

}  // namespace ainode::message
